"""Learns channel statistics and the label vocabulary with tf.Transform."""

"""Adam, AdamW and SGD on TensorFlow's fused kernels, and Muon (Jordan et al., 2024).

Keras's optimizers make the same updates in several passes, which `benchmarks.optimizers` times.
Gradients arrive already summed over the replicas, so each replica updates its own copies.
"""

from collections.abc import Sequence
from functools import reduce

import tensorflow as tf

from pixelgate.components.learning.plan import Plan

_BETA_2 = 0.999
_EPSILON = 1e-7
_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315
_MUON_RATE_FACTOR = 3  # Over that of AdamW, which takes the head, the biases and batch norm.


def assign_locally(variable: tf.Variable, value: tf.Tensor) -> None:
    """Writes this replica's copy. `assign` would stop to synchronise with the others."""
    tf.raw_ops.AssignVariableOp(resource=variable.handle, value=value)


class Optimizer:
    """Applies gradients to `weights` by the rule that the plan names."""

    def __init__(self, weights: Sequence[tf.Variable], plan: Plan) -> None:
        self._weights, self._plan = weights, plan
        self._updates = tf.Variable(0, dtype=tf.int64, trainable=False)
        moments = 1 if plan.optimizer == "sgd" else 2
        self._moments = [
            [tf.Variable(tf.zeros(weight.shape), trainable=False) for _ in range(moments)]
            for weight in weights
        ]
        kernels = [id(weight) for weight in weights if weight.shape.rank > 1]
        self._hidden_kernels = kernels[:-1]  # The last is the head's.
        self.variables = [self._updates, *tf.nest.flatten(self._moments)]

    def apply(self, gradients: Sequence[tf.Tensor], learning_rate: tf.Tensor) -> None:
        plan = self._plan
        if plan.clip_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, plan.clip_norm)
        updates = self._updates + 1
        assign_locally(self._updates, updates)
        first_power, second_power = tf.unstack(
            tf.pow([plan.momentum, _BETA_2], tf.cast(updates, tf.float32))
        )
        for weight, gradient, moments in zip(self._weights, gradients, self._moments, strict=True):
            if plan.optimizer == "muon" and id(weight) in self._hidden_kernels:
                _muon(weight, gradient, moments[0], learning_rate, plan.momentum)
                continue
            if plan.weight_decay and weight.shape.rank > 1:
                if plan.optimizer in ("adam", "sgd"):
                    gradient += plan.weight_decay * weight
                else:
                    assign_locally(weight, weight * (1 - learning_rate * plan.weight_decay))
            update = {"var": weight.handle, "grad": gradient, "lr": learning_rate}
            if plan.optimizer == "sgd":
                tf.raw_ops.ResourceApplyMomentum(
                    **update, accum=moments[0].handle, momentum=plan.momentum, use_nesterov=True
                )
            else:
                tf.raw_ops.ResourceApplyAdam(
                    **update,
                    m=moments[0].handle,
                    v=moments[1].handle,
                    beta1=plan.momentum,
                    beta2=_BETA_2,
                    beta1_power=first_power,
                    beta2_power=second_power,
                    epsilon=_EPSILON,
                )


def _muon(
    kernel: tf.Variable, gradient: tf.Tensor, average: tf.Variable, rate: tf.Tensor, momentum: float
) -> None:
    """Steps equally far in every direction of the gradient, and keeps the kernel's norm.

    Batch norm undoes a kernel's scale, so a fixed norm makes the step a share of the kernel. It
    also leaves nothing for weight decay to do.
    """
    new_average = momentum * average + gradient
    assign_locally(average, new_average)
    matrix = tf.reshape(gradient + momentum * new_average, [-1, kernel.shape[-1]])
    direction = tf.reshape(tf.math.l2_normalize(orthogonalized(matrix)), kernel.shape)
    norm = tf.norm(kernel)
    moved = kernel - _MUON_RATE_FACTOR * rate * norm * direction
    assign_locally(kernel, norm * tf.math.l2_normalize(moved))


def orthogonalized(matrix: tf.Tensor) -> tf.Tensor:
    """Brings the singular values close to 1, by Newton-Schulz iteration.

    A kernel is tall, so it is cheaper to iterate on its Gram matrix and apply the product once.
    """
    matrix = tf.math.l2_normalize(matrix)
    first, third, fifth = _NEWTON_SCHULZ
    gram = tf.matmul(matrix, matrix, transpose_a=True)
    factors: list[tf.Tensor] = []
    for _ in range(3):
        if factors:
            gram = factors[-1] @ gram @ factors[-1]
        factors.append(first * tf.eye(gram.shape[0]) + third * gram + fifth * gram @ gram)
    return matrix @ reduce(tf.matmul, factors)


class LossScale:
    """Keeps float16 gradients in range: halves on overflow, and doubles after a calm stretch."""

    _CALM_STEPS = 1000

    def __init__(self) -> None:
        self.factor = tf.Variable(2.0**15, trainable=False)
        self._calm = tf.Variable(0, dtype=tf.int64, trainable=False)
        self.variables = [self.factor, self._calm]

    def adjust(self, finite: tf.Tensor) -> None:
        calm = tf.where(finite, self._calm + 1, 0)
        change = tf.where(finite, tf.where(calm == self._CALM_STEPS, 2.0, 1.0), 0.5)
        assign_locally(self.factor, tf.maximum(self.factor * change, 1))
        assign_locally(self._calm, calm % self._CALM_STEPS)

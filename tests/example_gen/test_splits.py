from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pixelgate.components.common.digests import hash_id
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.splits import Member, assign_splits, group_keys

OPTIONS = ImageOptions()
seeds = st.integers(0, 2**32)


def members(seed, sizes, split=None):
    random = np.random.default_rng(seed)
    return [
        Member(int(key), label, split)
        for label, size in sizes.items()
        for key in random.integers(-(2**63), 2**63, size)
    ]


def by_key(found, options=OPTIONS):
    return dict(zip((m.key for m in found), assign_splits(found, options), strict=True))


def test_the_default_is_80_10_10_with_validation_capped():
    counts = Counter(assign_splits(members(0, {"a": 25_000, "b": 25_000}), OPTIONS))
    assert abs(counts["test"] - 5000) < 250
    assert counts["validation"] == 3000


@given(seeds)
def test_an_image_stays_put_as_data_grows_or_is_relabelled(seed):
    before = members(seed, {"a": 200, "b": 200})
    relabelled = [before[0]._replace(label="b"), *before[1:]]
    after = by_key([*members(seed + 1, {"a": 50, "c": 200}), *relabelled[::-1]])
    assert by_key(before).items() <= after.items()


@given(seeds, st.lists(st.integers(1, 30), min_size=1, max_size=5))
def test_every_class_trains_and_a_small_one_is_topped_up(seed, sizes):
    found = members(seed, dict(enumerate(sizes)))
    counts = Counter(zip((m.label for m in found), assign_splits(found, OPTIONS), strict=True))
    for label, size in enumerate(sizes):
        assert counts[label, "train"] >= 1
        if size >= 10:
            assert counts[label, "test"] >= 3
            assert counts[label, "validation"] >= 1


@given(seeds)
def test_copies_land_on_one_side_whatever_their_labels(seed):
    originals = members(seed, {"a": 8})
    splits = assign_splits([*originals, *(m._replace(label="b") for m in originals)], OPTIONS)
    assert splits[:8] == splits[8:]


def test_given_splits_are_kept_and_a_lone_validation_serves_as_test():
    train, held = members(0, {"a": 100}, "train"), members(1, {"a": 20}, "validation")
    splits = assign_splits(train + held, OPTIONS)
    assert set(splits[:100]) == {"train", "validation"}
    assert set(splits[100:]) == {"test"}


@given(st.lists(st.tuples(st.integers(0, 40), st.sampled_from(["", *"abcdefgh"])), min_size=1))
def test_groups_and_copies_share_a_key_in_whatever_order_they_come(rows):
    keys = group_keys(*zip(*rows, strict=True))
    assert keys[::-1] == group_keys(*zip(*rows[::-1], strict=True))
    for (image, group), key in zip(rows, keys, strict=True):
        related = [i == image or (g and g == group) for i, g in rows]
        assert {k for k, is_related in zip(keys, related, strict=True) if is_related} == {key}


@given(seeds, st.integers(2, 6))
def test_groups_that_span_classes_leave_every_class_something_to_train_on(seed, groups):
    keys = [member.key for member in members(seed, {"": groups})]
    found = [Member(key, "common", None, image) for key in keys for image in range(4)]
    found += [Member(keys[0], "rare", None, 9)]
    splits = assign_splits(found, OPTIONS)
    assert splits[-1] == "train"
    assert "test" in splits
    assert len({(m.key, split) for m, split in zip(found, splits, strict=True)}) == groups


def test_a_test_images_copy_stays_in_train_where_it_is_noticed():
    keys = [hash_id(bytes([number])) for number in range(100)]
    members = [Member(key, "a", split, key) for split in ("train", "test") for key in keys]
    assert assign_splits(members, ImageOptions()) == ["train"] * 100 + ["test"] * 100


@given(seeds, st.integers(3, 7), st.integers(2, 5))
def test_most_of_a_very_small_class_trains(seed, size, classes):
    found = members(seed, dict.fromkeys(range(classes), size))
    counts = Counter(zip((m.label for m in found), assign_splits(found, OPTIONS), strict=True))
    for label in range(classes):
        assert counts[label, "train"] > size / 2
        assert counts[label, "test"] >= 1


@given(seeds, st.integers(2, 40), st.sampled_from([0.05, 0.1, 0.5]), st.booleans())
def test_a_settled_image_stays_whatever_else_changes(seed, size, test_share, grouped):
    old = [m._replace(picture=m.key) for m in members(seed, {"a": size, "b": 12})]
    before = assign_splits(old, OPTIONS)
    now = [m._replace(settled_split=split) for m, split in zip(old, before, strict=True)]
    now += [m._replace(picture=m.key) for m in members(seed + 1, {"a": 30, "b": 3})]
    if grouped:
        now = [m._replace(key=hash_id(b"%d" % (m.picture % 7))) for m in now]
    after = assign_splits(now, ImageOptions(test_share=test_share, max_validation=2))
    assert after[: len(old)] == before
    trained = {m.key for m in now if m.settled_split == "train"}
    new = zip(now[len(old) :], after[len(old) :], strict=True)
    assert all(split == "train" for m, split in new if m.key in trained)

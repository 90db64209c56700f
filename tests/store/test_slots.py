from functools import reduce

from hypothesis import given, settings
from hypothesis import strategies as st

from counterform.store.catalogue.packs import Entry, pack_name, sequence_of
from counterform.store.catalogue.slots import Slot, Version

FIELDS = st.sampled_from("abc")
ENTRIES = st.one_of(
    *[
        st.builds(
            Entry,
            st.just("put"),
            st.just("x"),
            st.dictionaries(FIELDS, st.integers(0, 9)),
            st.fixed_dictionaries({"look_back": st.sampled_from([False, False, False, True])}),
            st.sampled_from([b"one image", b"another"]),
        )
    ]
    * 3,
    st.builds(Entry, st.just("edit"), st.just("x"), st.dictionaries(FIELDS, st.none() | FIELDS)),
    st.just(Entry("erase", "x")),
)
WRITES = st.lists(ENTRIES, min_size=1, max_size=8).map(
    lambda entries: [(pack_name(number), entry) for number, entry in enumerate(entries, 1)]
)
quickly = settings(max_examples=400, derandomize=True, deadline=None, database=None)


def applied(writes, slot=None):
    def step(slot, write):
        name, entry = write
        version = Version(name, entry.metadata, entry.options, {"sha256": entry.data.hex()})
        after = slot.after(name, entry, version if entry.action == "put" else None)
        return Slot.from_bytes(after.to_bytes(), "watches")

    return reduce(step, writes, slot or Slot())


def what_shows(slot):
    return slot.stored and (slot.stored.pack, slot.metadata, slot.arrived, slot.covers_after)


def one_after_another(writes):
    pack = image = None
    for name, entry in writes:
        if entry.action == "put":
            if pack is None:
                image, covers_after = None, sequence_of(name)
            if entry.data != image:
                arrived = sequence_of(name)
            if entry.options["look_back"]:
                covers_after = 0
            pack, image, metadata = name, entry.data, entry.metadata
        elif entry.action == "erase":
            pack = None
        elif pack:
            metadata = {k: v for k, v in (metadata | entry.metadata).items() if v is not None}
    return pack and (pack, metadata, arrived, covers_after)


def compacted(writes, slot):
    """What the bucket keeps of the writes."""
    traces = {trace.pack: trace.as_entry("x") for trace in slot.traces}
    return [(name, traces.get(name, entry)) for name, entry in writes if name in slot.packs()]


@quickly
@given(WRITES, st.data())
def test_writes_in_any_order_and_repeated_end_as_in_the_order_accepted(writes, data):
    repeats = data.draw(st.lists(st.sampled_from(writes), max_size=4))
    slot = applied(data.draw(st.permutations(writes + repeats)))
    assert what_shows(slot) == one_after_another(writes)
    rebuilt = applied(data.draw(st.permutations(compacted(writes, slot))))
    assert what_shows(rebuilt) == what_shows(slot)


@quickly
@given(WRITES, st.data())
def test_dropping_tombstones_changes_nothing_that_later_writes_or_a_rebuild_give(writes, data):
    settled = data.draw(st.integers(0, len(writes)))
    later = data.draw(st.permutations(writes[settled:]))
    early = data.draw(st.integers(0, len(later)))
    slot, before = applied(writes[:settled] + later[:early]), pack_name(settled + 1)
    for _ in range(3):
        slot = slot.without_tombstones(before)
    assert not "" < slot.tombstone < before
    slot = applied(later[early:], slot)
    assert what_shows(slot) == one_after_another(writes)
    assert what_shows(applied(compacted(writes, slot))) == what_shows(slot)


def test_an_id_that_is_rewritten_without_end_keeps_a_small_slot():
    put = Entry("put", "x", options={"look_back": False}, data=b"one image")
    slot = applied((pack_name(number), put) for number in range(1, 200))
    assert slot.arrived == 1 and len(slot.traces) < 20
    assert len(slot.without_tombstones(pack_name(200)).traces) == 1

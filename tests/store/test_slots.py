from functools import reduce

from counterform.store.packs import Entry, pack_name
from counterform.store.slots import Slot, Version
from hypothesis import given, settings
from hypothesis import strategies as st

FIELDS = st.sampled_from("abc")
ENTRIES = st.one_of(
    st.builds(Entry, st.just("put"), st.just("x"), st.dictionaries(FIELDS, st.integers(0, 9))),
    st.builds(Entry, st.just("edit"), st.just("x"), st.dictionaries(FIELDS, st.none() | FIELDS)),
    st.just(Entry("erase", "x")),
)


def applied(writes):
    def step(slot, write):
        name, entry = write
        version = Version(name, entry.metadata, {}, {}, 1) if entry.action == "put" else None
        return Slot.from_bytes(slot.after(name, entry, version).to_bytes())

    slot = reduce(step, writes, Slot())
    return slot, slot.stored and (slot.stored.pack, slot.metadata)


def one_after_another(writes):
    state = None
    for name, entry in writes:
        if entry.action == "put":
            state = name, entry.metadata
        elif entry.action == "erase":
            state = None
        elif state:
            state = (
                state[0],
                {k: v for k, v in (state[1] | entry.metadata).items() if v is not None},
            )
    return state


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(ENTRIES, min_size=1, max_size=7), st.data())
def test_writes_in_any_order_and_repeated_end_as_in_the_order_accepted(entries, data):
    writes = [(pack_name(number), entry) for number, entry in enumerate(entries, 1)]
    repeats = data.draw(st.lists(st.sampled_from(writes), max_size=4))
    slot, state = applied(data.draw(st.permutations(writes + repeats)))
    assert state == one_after_another(writes)
    # The bucket keeps only the packs that the slot names, and a rebuild replays those.
    assert applied([write for write in writes if write[0] in slot.packs()])[1] == state

from selectfw.data.load import load_dataset
from selectfw.notes import NoteKind
from selectfw.spec.base import Use
from selectfw.spec.data import DataSpec


def test_flags_and_rejects_are_housekeeping_and_losses_are_cautions(bench):
    for number in range(6):
        bench.scan(f"{'oats' if number < 3 else 'rye'}/{number}.png", 100 + number)
        bench.scan(f"../later/{'oats' if number < 3 else 'rye'}/{number}.png", 120 + number)
    bench.put("oats/empty.png", 0)
    data = DataSpec(path=str(bench.folder), test=str(bench.root / "later"))
    (bench.root / "later" / "rye" / "5.png").write_bytes(b"\x89PNG")
    dataset = load_dataset(data, bench.registry, [Use(name="blobs"), Use(name="mean")])
    housekeeping = [note.text for note in dataset.notes if note.kind == NoteKind.HOUSEKEEPING]
    cautions = [note.text for note in dataset.notes if note.kind == NoteKind.CAUTION]
    assert [text.split(",")[0] for text in housekeeping] == [
        "Objects that are flagged",
        "Rejected",
        "Test data: Objects that are flagged",
        "Test data: Rejected",
    ]
    assert cautions[0].startswith("1 of 13 objects could not be measured")
    assert any(text.startswith("Test data: 1 of 11 objects could not be measured") for text in cautions)
    assert dataset.notes[: len(dataset.extraction.notes)] == dataset.extraction.notes

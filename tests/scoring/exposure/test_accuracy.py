from benchmarks.exposure_accuracy import examples, measured_tables
from scoring.editions import editions_of
from scoring.exposure.engine import tables
from tests.support.needs import needs_shared_data


@needs_shared_data
def test_the_published_accuracy_is_what_the_engine_achieves():
    first, second = editions_of("exposure")[:2]
    measured = measured_tables(examples(), (first, second))
    assert measured == {name: tables(second)[name] for name in ("accuracy", "confusion_1", "confusion_2")}

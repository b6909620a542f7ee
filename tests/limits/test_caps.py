"""The other tests here prove something only if the caps bind."""

import signal

from support.capping import WITH_ENGINE, CappedShell


def test_the_memory_cap_stops_the_engine_well_short_of_its_own_limit(capped):
    two_gibibytes = "SELECT uniqExact(cityHash64(repeat(toString(number), 400000))) FROM numbers(1500)"
    assert "CANNOT_ALLOCATE_MEMORY" in capped.refusal("sql", two_gibibytes)


def test_the_cpu_cap_stops_work_that_is_within_its_own_limit(capped):
    endless = "SELECT max(sipHash64(number)) FROM numbers(1e18)"
    process = CappedShell(capped.folder, WITH_ENGINE, seconds=1).start("sql", endless)
    assert -process.wait() in (signal.SIGKILL, signal.SIGXCPU)

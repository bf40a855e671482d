"""A fault that nothing has reported is raised by closing, once."""

import gc

import pytest
from support import run_script

import cuda_accel as ca
from kernels import PTX

placements = pytest.mark.parametrize(
    "isolate", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["here", "isolated"]
)


def opened(isolate=False):
    return ca.open_device(backend="mock", isolate=isolate, standby=False)


def crash(dev):
    dev.load_module(PTX)["crash"](grid=1, block=1)


@placements
@pytest.mark.parametrize("noticed", [False, True])
def test_leaving_the_block_raises_after_closing(isolate, noticed):
    with pytest.raises(ca.KernelFault, match="kernel crash"), opened(isolate) as dev:
        crash(dev)
        while noticed and (dev.health(), dev.generation) == ("ready", 0):
            pass
    assert dev.health() == "closed"
    dev.close()


@placements
def test_a_submitted_kernels_fault_is_raised_too(isolate):
    dev = opened(isolate)
    dev.submit(dev.load_module(PTX)["crash"], grid=1, block=1)
    with pytest.raises(ca.KernelFault):
        dev.close()


def until_it_raises(call):
    while True:
        call()


REPORTERS = {
    "synchronize": lambda dev: dev.synchronize(),
    "download": lambda dev: until_it_raises(lambda: dev.zeros(1).numpy()),
    "allocation": lambda dev: until_it_raises(lambda: (dev.health(), dev.empty(3))),
    "event": lambda dev: dev.event().record().synchronize(),
    "future": lambda dev: dev.submit(dev.synchronize).result(),
    "trim": lambda dev: dev.trim(),
}


@pytest.mark.parametrize("report", REPORTERS.values(), ids=REPORTERS)
def test_one_that_was_reported_is_not_raised_again(report):
    with opened() as dev:
        crash(dev)
        with pytest.raises(ca.KernelFault):
            report(dev)
    assert dev.health() == "closed"


def test_the_devices_of_a_process_report_it_once_between_them():
    with pytest.raises(ca.KernelFault) as raised, ca.System.open() as system:
        devices = [system.spawn_device(mock=True, device_id=i) for i in range(3)]
        crash(devices[1])
    assert not getattr(raised.value.__context__, "in_flight", ())
    assert {each.health() for each in devices} == {"closed"}


def test_it_keeps_the_error_that_was_leaving_the_block():
    with pytest.raises(ca.KernelFault) as raised, opened() as dev:
        crash(dev)
        raise SystemExit(0)
    assert isinstance(raised.value.__context__, SystemExit)


def test_ctrl_c_stays_ctrl_c(caplog):
    with pytest.raises(KeyboardInterrupt), opened() as dev:
        crash(dev)
        while dev.health() == "ready":
            pass
        raise KeyboardInterrupt
    assert "kernel crash" in caplog.text


def test_a_dropped_devices_fault_is_logged(caplog):
    crash(opened())
    gc.collect()
    opened().close()
    assert "kernel crash" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("isolate", "end"),
    [(False, "pass"), (True, "pass"), (False, "del dev; import gc; gc.collect()")],
)
def test_at_exit_it_is_printed(isolate, end):
    script = f"""
        import sys
        dev = ca.open_device(backend="mock", isolate={isolate}, standby=False)
        dev.load_module(sys.argv[1])["crash"](grid=1, block=1)
        {end}
    """
    done = run_script(script, PTX)
    assert done.stderr.count("KernelFault") == 1 and "kernel crash" in done.stderr


@placements
def test_a_restart_logs_it(isolate, caplog):
    with opened(isolate) as dev:
        crash(dev)
        while (dev.health(), dev.generation) == ("ready", 0):
            pass
        dev.restart()
    assert "no call raised" in caplog.text and "kernel crash" in caplog.text


@pytest.mark.slow
def test_a_forked_child_prints_it():
    script = """
        import multiprocessing, sys
        def work():
            global dev
            dev = ca.open_device(backend="mock")
            dev.load_module(sys.argv[1])["crash"](grid=1, block=1)
        child = multiprocessing.get_context("fork").Process(target=work)
        child.start(), child.join()
    """
    assert run_script(script, PTX).stderr.count("KernelFault") == 1

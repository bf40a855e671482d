"""Workers as processes: how they start, what they share, and that they leave nothing behind."""

import contextlib
import gc
import os
import pathlib
import subprocess
import sys

import pytest
from support import BACKEND, HELPERS, ROOT, needs_nvrtc, output_of, run_script

import cuda_accel as ca
from cuda_accel.actors.waiting import Deadline, poll

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="isolation needs Linux")

PRELUDE = f"""
        import os, signal, sys, threading, time
        sys.path.insert(0, {str(HELPERS)!r})
        from kernels import PTX, held, saxpy_of

        def workers():
            links = dev._port.backend._links
            while not all(link.process for link in links):
                time.sleep(0.01)
            return [link.process.pid for link in links]

        def descriptors():
            return len(os.listdir("/proc/self/fd"))
"""


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@needs_nvrtc
@pytest.mark.pristine
def test_the_caller_loads_no_cuda_and_hears_printf():
    script = r"""
        import warnings
        warnings.simplefilter("ignore", ca.MockFallbackWarning)
        if os.environ["CUDA_ACCEL_BACKEND"] == "cuda" or not os.path.exists("/dev/nvidiactl"):
            del os.environ["CUDA_ACCEL_BACKEND"]
        with ca.open_device(isolate=True, standby=False) as dev:
            source = '__global__ void say(int n) { printf("n is %d\\n", n); }'
            dev.compile(source)["say"](7, grid=1, block=1)
            dev.synchronize()
            x = dev.keep(dev.full((2, 2), 1.0))
            print(dev.backend, dev.supports("nvrtc"), (x @ x).numpy().sum())
            with open("/proc/self/maps") as maps:
                print([line for line in maps if "libcu" in line or "libnvrtc" in line])
    """
    assert output_of(PRELUDE + script) == f"n is 7\n{BACKEND} True 8.0\n[]\n"


def test_closing_leaves_nothing_behind():
    script = """
        before, threads = descriptors(), threading.active_count()
        with ca.open_device(isolate=True) as dev:
            kept = dev.keep(dev.submit(dev.upload, np.ones(1 << 20)).result())
            dev.restart()
            dev.pinned_empty(100)
            kept.numpy()
        while threading.active_count() > threads:
            time.sleep(0.01)
        print(descriptors() - before, end=" ")
        with open("/proc/self/maps") as maps:
            print("memfd:cuda_accel" in maps.read())
        try:
            os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            print("no children")
    """
    assert output_of(PRELUDE + script) == "0 False\nno children\n"


def test_a_dropped_device_takes_its_workers_along():
    dev = ca.open_device(mock=True, isolate=True, standby=False)
    pid = dev.stats().worker_pid
    del dev
    gc.collect()
    poll(lambda: not is_running(pid), Deadline(30))


@pytest.mark.parametrize(
    ("ending", "code"), [("os.kill(os.getpid(), signal.SIGKILL)", -9), ("sys.exit(3)", 3)]
)
def test_workers_die_with_their_parent_in_mid_kernel(ending, code):
    script = f"""
        opener = threading.Thread(
            target=lambda: globals().update(dev=ca.open_device(isolate=True))
        )
        opener.start(), opener.join()
        x = dev.zeros(4)
        holding = held(dev, x)
        holding.__enter__()
        dev.submit(x.numpy)
        print(*workers(), flush=True)
        {ending}
    """
    done = run_script(PRELUDE + script)
    assert (done.returncode, done.stderr, len(done.stdout.split())) == (code, "", 4)
    poll(lambda: not any(map(is_running, done.stdout.split())), Deadline(5))


@pytest.mark.pristine
def test_children_get_nothing_and_harm_nothing():
    script = """
        import subprocess, warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # Of forking beside threads.
        dev = ca.open_device(isolate=True, standby=False)
        x = dev.upload([1, 2])
        kept = dev.keep(x)
        listing = subprocess.run(["ls", "-l", "/proc/self/fd"], close_fds=False, stdout=-1).stdout
        print(listing.count(b"->"), flush=True)
        if not os.fork():
            for use in (x.numpy, kept.numpy, dev.synchronize, dev.restart, lambda: dev.zeros(1)):
                try:
                    use()
                except ca.GpuRuntimeError as error:
                    print("spawn" in str(error), end=" ")
            dev.close()
            del x, kept
            with ca.open_device(isolate=True, standby=False) as own:
                print(own.upload(5).item())
            sys.exit()
        print(os.wait()[1], x.numpy(), kept.numpy(), dev.generation)
    """
    assert output_of(PRELUDE + script) == "4\nTrue True True True True 5\n0 [1 2] [1 2] 0\n"


def test_ctrl_c_ends_every_wait_and_reaches_no_worker():
    script = """
        import pytest
        os.setsid()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        dev = ca.open_device(isolate=True, standby=False, mailbox_size=1)
        large, out = np.ones(80 << 20, np.uint8), np.zeros(80 << 20, np.uint8)
        x, big = dev.full(4, 1, np.float32), dev.upload(large)
        x.numpy(), big.numpy()

        def interrupt():
            os.kill(workers()[0], signal.SIGINT)
            os.killpg(0, signal.SIGINT)

        def ends(wait, *args):
            threading.Timer(0.3, interrupt).start()
            with pytest.raises(KeyboardInterrupt):
                wait(*args)

        with held(dev, x, big):
            ends(dev.synchronize)
            ends(x.numpy)
            ends(big.numpy, out)
            ends(big.copy_from, large)
            ends(dev.submit(x.numpy).result)
            ends(dev.submit, x.numpy)
            ends(x.fill, 5)
        big.copy_from(large)
        print(big.numpy().all(), x.numpy().sum(), out.any(), dev.health(), dev.generation)
        dev.close()
    """
    assert output_of(PRELUDE + script) == "True 4.0 False ready 0\n"


def test_ctrl_c_at_any_moment_leaves_the_device_usable():
    script = """
        import random
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        sys.unraisablehook = lambda _: None  # An interrupt inside a finalizer is only reported.
        dev = ca.open_device(isolate=True, standby=False)
        a = np.arange(50_000)
        x = dev.upload(a)
        random.seed(0)
        for _ in range(300):
            try:
                signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 3e-3))
                while True:
                    dev.submit(dev.upload(a).numpy)
                    x.copy().numpy()
                    if not signal.getitimer(signal.ITIMER_REAL)[0]:
                        break
            except KeyboardInterrupt:
                pass
        dev.synchronize(20)
        print((dev.submit(x.numpy).result(20) == a).all(), dev.generation)
        dev.close(20)
    """
    assert output_of(PRELUDE + script) == "True 0\n"


def test_an_odd_path_and_folder(tmp_path):
    script = """
        import socket
        socket.setdefaulttimeout(1e-6)
        os.chdir(sys.argv[1])
        with open("numpy.py", "w") as decoy:
            decoy.write("raise SystemExit('the wrong numpy')")
        os.mkdir("cuda_accel")
        open("cuda_accel/__init__.py", "w").close()
        sys.path += [None, "no such folder"]
        with ca.open_device(isolate=True, standby=False) as dev:
            print(dev.upload(3).item())
    """
    assert output_of(PRELUDE + script, tmp_path, backend="mock") == "3\n"


@needs_nvrtc
@pytest.mark.faults
def test_the_example_service_goes_on_answering():
    example = ROOT / "examples" / "crash_proof_service.py"
    env = {**os.environ, "CUDA_ACCEL_BACKEND": BACKEND}
    done = subprocess.run([sys.executable, example], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [line.split()[2] for line in done.stdout.splitlines()[:-1]] == [
        *("ok", "ok", "crashed", "ok", "ok")
    ]

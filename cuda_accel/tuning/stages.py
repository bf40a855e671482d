"""A variant's way through one device: compiled, looked for in the cache, checked and timed."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..compiler import Source, cache
from ..core.errors import AskTimeout, CompileError, NotSupported
from ..device import Device
from .answers import Problem
from .compilers import Built, Compilers, Request
from .results import Params, Trial
from .runner import Prepare, Runner, Variant
from .space import definitions

_REDEFINED = re.compile(r'redefinition of macro "(\w+)"|"(\w+)" redefined|\'(\w+)\' redefined')


@dataclass(frozen=True)
class Job:
    """What stays the same from one device to the next."""

    source: Source
    name: str
    options: tuple[str, ...]
    include_dirs: tuple[str, ...]
    compiler: str | None
    prepare: Prepare | None
    timeout: float
    cold: bool
    cache: bool


class Started(NamedTuple):
    params: Params
    launch: dict[str, Any]
    built: Future[Built]


class Stage:
    """`launch` has the functions that give a launch's keywords. `kind` tells devices apart."""

    def __init__(
        self,
        job: Job,
        dev: Device,
        kind: object,
        problem: Problem,
        launch: dict[str, Callable[[Params], Any]],
    ) -> None:
        self._job, self._dev, self._launch = job, dev, launch
        self._runner = Runner(dev, job.source, job.name, problem, job.prepare, job.timeout)
        # Nothing tells what the user's functions do.
        self._cached = job.cache and not (job.prepare or any(a.judge for a in problem.arrays))
        gpu = dev.properties.name, dev.properties.driver_version, kind
        self._key = self._cached and (gpu, problem.digest(), job.name, job.timeout, job.cold)

    def start(self, params: Params, compilers: Compilers) -> Started:
        job = self._job
        settings = {
            "arch": "sm_{}{}".format(*self._dev.properties.compute_capability),
            "options": (*job.options, *definitions(params)),
            "include_dirs": job.include_dirs,
            "compiler": job.compiler,
            "cache": job.cache,
        }
        launch = {keyword: function(params) for keyword, function in self._launch.items()}
        request = Request(job.source, job.name, settings, self._dev.backend)
        return Started(params, launch, compilers.submit(request))

    def finish(self, started: Started, budget: float) -> Trial:
        """Time it for about `budget` seconds."""
        params, launch, future = started
        try:
            built = future.result()
        except (CompileError, NotSupported) as error:
            return Trial(params, "refused", None, str(error))
        except AskTimeout as error:
            return Trial(params, "timeout", None, str(error))
        for macro in map("".join, _REDEFINED.findall(built.compiled.log)):
            if macro in params:
                reason = f"the source has its own {macro}: put #ifndef {macro} around that #define"
                return Trial(params, "refused", None, reason)
        # The image stands for the source, its headers, the options and the compiler.
        image = hashlib.sha256(built.compiled.image).hexdigest()
        key = cache.key_for("trial", self._key, image, launch, budget)
        if self._cached and (entry := cache.get(key)):
            status, seconds, reason, unwritten = json.loads(entry)
            return Trial(params, status, seconds, reason, dict(unwritten))
        trial, lasting = self._runner.run(Variant(params, launch, built), budget, self._job.cold)
        if self._cached and lasting:
            fields = trial.status, trial.seconds, trial.reason, list(trial._unwritten.items())
            cache.put(key, json.dumps(fields).encode())
        return trial

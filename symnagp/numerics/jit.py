"""The decorators that compile every kernel, with numba's options and its disk cache.

Only this module and `kernel_cache` use numba's private classes. `pyproject.toml` therefore bounds numba to the minor
version that the tests ran on.
"""

import gc
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn, override

from llvmlite.binding import parse_assembly
from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

from symnagp.numerics.kernel_cache import KernelCache, print_notice

# The no-NaN and no-infinity fastmath flags stay off: they would optimize finiteness checks away.
OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


def compile_kernel(function: Callable, **options: Any) -> Any:
    """Decorate a function that Python calls. It is compiled on first use and cached on disk."""
    dispatcher = _Dispatcher(function, targetoptions=OPTIONS | options)
    with suppress(RuntimeError):  # no cache directory is writable, so each process compiles
        dispatcher._cache = KernelCache(function)
    return dispatcher


def compile_reduction(function: Callable) -> Any:
    """Decorate a kernel whose sums may be reassociated, which lets them use vector instructions."""
    return compile_kernel(function, fastmath={"contract", "reassoc"})


def compile_helper(function: Callable, **options: Any) -> Any:
    """Decorate a function that only kernels call. Without a Python wrapper it compiles faster."""
    options = OPTIONS | {"no_cpython_wrapper": True} | options
    return _HelperDispatcher(function, targetoptions=options, pipeline_class=_HelperCompiler)


def compile_inline(function: Callable) -> Any:
    """Decorate a helper that must be inlined for its caller's loop to be vectorized."""
    return compile_helper(function, forceinline=True)


class _Dispatcher(CPUDispatcher):
    _cache: Any

    @override
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Otherwise each literal that a caller passes compiles its own specialization.
        return super().get_call_template(tuple(types.unliteral(arg) for arg in args), kws)

    @override
    def compile(self, sig: Any) -> Any:
        was_gc_enabled = gc.isenabled()
        gc.disable()  # garbage collection would take a tenth of the compile time
        try:
            return super().compile(sig)
        finally:
            if was_gc_enabled:
                gc.enable()

    @override
    def add_overload(self, result: Any) -> None:
        if self.stats.cache_misses:
            print_notice("compiling its kernels, once after installing (about half a minute)...")
        super().add_overload(result)


class _HelperDispatcher(_Dispatcher):
    def __call__(self, *args: Any) -> NoReturn:
        # Without a Python wrapper, the call would crash the process.
        raise TypeError(f"{self.py_func.__name__} is a compiled helper, which only a kernel can call.")


class _LinkOnlyLibrary(JITCodeLibrary):
    """A helper's code, which is optimized and assembled only inside each kernel that links it.

    Skipping the standalone passes saves a third of the compile time.
    """

    @override
    def _optimize_functions(self, ll_module: Any) -> None:
        # numba builds a pass manager for every function, although most are only declarations.
        ll_module.data_layout = self._codegen._data_layout
        for function in ll_module.functions:
            if not function.is_declaration:
                pass_manager, pass_builder = self._codegen._function_pass_manager()
                pass_manager.run(function, pass_builder)

    @override
    def _optimize_final_module(self) -> None:
        pass

    @override
    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # caches a copy for the callers
        variables = self._final_module.global_variables
        environments = [str(variable) for variable in variables if "NumbaEnv" in variable.name]
        self._final_module = parse_assembly("\n".join(environments))
        super()._finalize_final_module()


class _HelperCompiler(Compiler):
    def __init__(self, typing_context: Any, target_context: Any, _library: None, *args: Any) -> None:
        library = _LinkOnlyLibrary(target_context.codegen(), "helper")
        super().__init__(typing_context, target_context, library, *args)

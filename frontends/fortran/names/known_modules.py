"""Modules and includes that come with the compiler or with a common library, known by name."""

from functools import cache

from naraview.frontends.fortran.names.entities import (
    DOUBLE,
    INTEGER,
    LOGICAL,
    UNKNOWN,
    Builtin,
    Entity,
    Record,
    Signature,
    Subprogram,
    TypeSpec,
    Variable,
)
from naraview.frontends.fortran.names.intrinsics import FUNCTIONS
from naraview.frontends.ir import Constant, Storage, Trait, Type

KNOWN_INCLUDES = {
    "mpif.h": "mpi",
    "omp_lib.h": "omp_lib",
    "netcdf.inc": "netcdf",
    "pnetcdf.inc": "pnetcdf",
    **{f"fftw3{end}": "fftw3" for end in (".f", ".f03", "l.f03", "-mpi.f03")},
}

_IEEE = """ieee_class_type ieee_flag_type ieee_status_type ieee_round_type | | ieee_quiet_nan
    ieee_signaling_nan ieee_positive_inf ieee_negative_inf ieee_positive_zero ieee_negative_zero
    ieee_positive_normal ieee_negative_normal ieee_positive_denormal ieee_negative_denormal
    ieee_overflow ieee_underflow ieee_invalid ieee_inexact ieee_divide_by_zero ieee_all ieee_usual
    ieee_nearest ieee_to_zero ieee_up ieee_down"""
_MPI = """mpi_comm mpi_datatype mpi_op mpi_request mpi_status mpi_info mpi_group mpi_win
    mpi_file | | """
_HDF5 = """c_ptr c_funptr hobj_ref_t_f | hid_t=8 hsize_t=8 hssize_t=8 size_t=8 haddr_t=8 |
    c_null_ptr"""
_NETCDF = """| onebyteint=1 twobyteint=2 fourbyteint=4 eightbyteint=8 fourbytereal=4
    eightbytereal=8 |"""
_NETCDF_2 = """ncnowrit ncwrite ncnoclob ncclob ncbyte ncshort nclong ncfloat ncdouble ncglobal
    ncunlim ncverbos ncfatal"""
_OPENMP = """| omp_lock_kind=4 omp_nest_lock_kind=8 omp_sched_kind=4 | openmp_version"""
# Derived types | integer constants, with gfortran's values | other constants.
_CONTENTS = {
    "iso_fortran_env": """event_type lock_type team_type | int8=1 int16=2 int32=4 int64=8 real32=4
        real64=8 real128=16 input_unit=5 output_unit=6 error_unit=0 iostat_end=-1 iostat_eor=-2
        character_storage_size=8 numeric_storage_size=32 file_storage_size=8 atomic_int_kind=4
        atomic_logical_kind=4 | integer_kinds real_kinds logical_kinds character_kinds""",
    "iso_c_binding": """c_ptr c_funptr | c_signed_char=1 c_short=2 c_int=4 c_long=8 c_long_long=8
        c_size_t=8 c_intptr_t=8 c_ptrdiff_t=8 c_intmax_t=8 c_int8_t=1 c_int16_t=2 c_int32_t=4
        c_int64_t=8 c_float=4 c_double=8 c_long_double=10 c_float128=16 c_float_complex=4
        c_double_complex=8 c_long_double_complex=10 c_bool=1 c_char=1 | c_null_ptr c_null_funptr
        c_null_char c_new_line c_carriage_return c_horizontal_tab c_vertical_tab c_alert
        c_backspace c_form_feed""",
    **dict.fromkeys(("ieee_arithmetic", "ieee_exceptions", "ieee_features"), _IEEE),
    **dict.fromkeys(("omp_lib", "omp_lib_kinds"), _OPENMP),
    **dict.fromkeys(("mpi", "mpi_f08"), _MPI),
    **dict.fromkeys(("netcdf", "pnetcdf"), _NETCDF),
    **dict.fromkeys(("hdf5", "h5lt"), _HDF5),
    "fftw3": "fftw_iodim fftw_iodim64 | c_fftw_r2r_kind=4 |",
}
KNOWN_MODULES = frozenset(_CONTENTS)
PREFIXES = {
    **dict.fromkeys(("mpi", "mpi_f08"), ("mpi_",)),
    **dict.fromkeys(("omp_lib", "omp_lib_kinds"), ("omp_",)),
    **dict.fromkeys(("hdf5", "h5lt"), ("h5",)),
    "netcdf": ("nf90_", "nf_", *_NETCDF_2.split()),
    "pnetcdf": ("nf90_", "nf_", "nf90mpi_", "nfmpi_"),
    "fftw3": ("fftw_", "fftwf_", "fftwl_"),
}
"""These have too many constants to list: any other name with the prefix is taken for one."""

_OPENMP_FUNCTIONS = {
    INTEGER: """omp_get_thread_num omp_get_num_threads omp_get_max_threads omp_get_num_procs
        omp_get_level omp_get_active_level omp_get_thread_limit omp_get_team_num omp_get_num_teams
        omp_get_num_devices omp_test_nest_lock""",
    LOGICAL: "omp_in_parallel omp_get_dynamic omp_get_nested omp_test_lock omp_is_initial_device",
    DOUBLE: "omp_get_wtime omp_get_wtick",
}
_FUNCTIONS = {"omp_lib": _OPENMP_FUNCTIONS, "mpi": {DOUBLE: "mpi_wtime mpi_wtick"}}


@cache
def known_names(module: str) -> dict[str, Entity]:
    types, integers, others = (part.split() for part in _CONTENTS[module].split("|"))
    names: dict[str, Entity] = {name: _record(name) for name in types}
    for name, _, value in (integer.partition("=") for integer in integers):
        names[name] = constant = _constant(name, module, INTEGER)
        constant.role, constant.initial = "constant", Constant(int(value), Type.INTEGER)
    names |= {name: _constant(name, module, UNKNOWN) for name in others}
    for spec, functions in _FUNCTIONS.get(module.removesuffix("_f08"), {}).items():
        for name in functions.split():
            names[name] = Subprogram(name, name, Signature((), _constant(name, module, spec)))
    return names


def known_by_request(name: str, module: str) -> Entity:
    """What an ONLY list asks for, beyond `known_names`: a procedure, or a library's constant."""
    if name in FUNCTIONS:
        return Builtin(name)
    variable = _constant(name, module, library_type(name) if module in PREFIXES else UNKNOWN)
    variable.traits = Trait.NONE
    return variable


def library_type(name: str) -> TypeSpec:
    """Of a name that is known only by its prefix."""
    return UNKNOWN if "_fill_" in name or "strerror" in name or "_plan_" in name else INTEGER


def _constant(name: str, module: str, spec: TypeSpec) -> Variable:
    variable = Variable(name, storage=Storage.SAVED, owner=module, traits=Trait.CONSTANT)
    variable.set_type(spec)
    return variable


@cache
def _record(name: str) -> Record:
    fields = "mpi_val mpi_source mpi_tag mpi_error" if name.startswith("mpi_") else ""
    return Record(name, fields={each: _integer_field(each) for each in fields.split()})


def _integer_field(name: str) -> Variable:
    variable = Variable(name)
    variable.set_type(INTEGER)
    return variable

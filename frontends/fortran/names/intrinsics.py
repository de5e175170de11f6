"""The intrinsic procedures of the standard and of the common compilers."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from naraview.frontends.fortran.source.lines import words
from naraview.frontends.ir import Expr, Type

Shape = Literal["elemental", "scalar", "reduction", "other"]


class Function(NamedTuple):
    generic: str
    result: Type | None
    """None where it follows the arguments."""
    shape: Shape


# A name may be followed by its specific names, as in `generic=specific,specific`.
_TABLE: dict[tuple[Shape, Type | None], str] = {
    ("elemental", None): """
        abs=iabs,dabs,cabs,zabs,cdabs,qabs acos=dacos asin=dasin atan=datan atan2=datan2
        cos=dcos,ccos,zcos,cdcos sin=dsin,csin,zsin,cdsin tan=dtan cosh=dcosh sinh=dsinh tanh=dtanh
        acosh=dacosh asinh=dasinh atanh=datanh exp=dexp,cexp,zexp,cdexp,qexp cotan=dcotan
        log=alog,dlog,clog,zlog,cdlog,qlog log10=alog10,dlog10 sqrt=dsqrt,csqrt,zsqrt,cdsqrt,qsqrt
        sind=dsind cosd=dcosd tand=dtand asind=dasind acosd=dacosd atand=datand atan2d=datan2d
        max=max0,amax1,dmax1 min=min0,amin1,dmin1 mod=amod,dmod modulo dim=idim,ddim
        sign=isign,dsign aint=dint anint=dnint conjg=dconjg erf=derf erfc=derfc erfc_scaled
        gamma=dgamma log_gamma=lgamma,algama,dlgama hypot bessel_j0=besj0,dbesj0
        bessel_j1=besj1,dbesj1 bessel_y0=besy0,dbesy0 bessel_y1=besy1,dbesy1 fraction nearest
        rrspacing scale set_exponent spacing merge merge_bits iand=and ior=or ieor=xor not ibclr
        ibits ibset ishft ishftc lshift rshift shifta shiftl shiftr dshiftl dshiftr adjustl adjustr
        ieee_value ieee_copy_sign ieee_next_after ieee_rem ieee_logb ieee_scalb""",
    ("elemental", Type.INTEGER): """
        int=ifix,idint,int2,int8 nint=idnint ceiling floor exponent iachar ichar index scan verify
        len_trim=lnblnk leadz trailz popcnt poppar maskl maskr max1 min1""",
    ("elemental", Type.REAL): """
        real=float,sngl,realpart dble=dfloat,dreal aimag=dimag,imag,imagpart dprod amax0 amin0""",
    ("elemental", Type.COMPLEX): "cmplx=dcmplx complex",
    ("elemental", Type.LOGICAL): """
        logical btest bge bgt ble blt lge lgt lle llt isnan is_iostat_end is_iostat_eor out_of_range
        ieee_is_nan ieee_is_finite ieee_is_normal ieee_is_negative ieee_unordered ieee_signbit""",
    ("elemental", Type.CHARACTER): "achar char",
    ("scalar", None): "huge tiny epsilon dot_product trim repeat new_line",
    ("scalar", Type.INTEGER): """
        size len kind rank digits precision radix range maxexponent minexponent bit_size sizeof
        storage_size selected_int_kind selected_real_kind selected_char_kind loc num_images
        command_argument_count=iargc c_sizeof ieee_selected_real_kind""",
    ("scalar", Type.LOGICAL): """
        allocated associated present is_contiguous same_type_as extends_type_of c_associated
        ieee_support_datatype ieee_support_nan ieee_support_inf ieee_support_denormal
        ieee_support_halting ieee_support_flag ieee_support_rounding ieee_support_standard""",
    ("scalar", Type.CHARACTER): "compiler_version compiler_options",
    ("scalar", Type.DERIVED): "c_loc c_funloc",
    ("reduction", None): "sum product maxval minval iall iany iparity norm2",
    ("reduction", Type.INTEGER): "count",
    ("reduction", Type.LOGICAL): "all any parity",
    ("other", None): """
        matmul transpose reshape spread pack unpack cshift eoshift transfer null""",
    ("other", Type.INTEGER): "lbound ubound shape maxloc minloc findloc this_image",
    ("other", Type.REAL): "bessel_jn=besjn,dbesjn bessel_yn=besyn,dbesyn",
    ("other", Type.DERIVED): "ieee_class",
}

FUNCTIONS: dict[str, Function] = {
    name: Function(entry.partition("=")[0], result, shape)
    for (shape, result), entries in _TABLE.items()
    for entry in entries.split()
    for name in entry.replace("=", ",").split(",")
}

STATEFUL_FUNCTIONS: dict[str, Type] = {
    **dict.fromkeys(["rand", "ran", "etime", "dtime", "second", "secnds"], Type.REAL),
    **dict.fromkeys(
        words("""
    irand time time8 mclock mclock8 getpid system access chdir getcwd hostnm isatty unlink rename
    stat fstat malloc ierrno fgetc fputc ftell
"""),
        Type.INTEGER,
    ),
}

SUBROUTINES = words("""
    abort cpu_time date_and_time execute_command_line exit flush get_command getarg getenv
    get_command_argument get_environment_variable move_alloc mvbits random_init random_number
    random_seed sleep srand system system_clock
""")

EVERYDAY = words("""
    abs acos aimag allocated all any asin associated atan atan2 cmplx conjg cos cosh dble
    dot_product epsilon exp huge iand ieor int ior ishft kind lbound len len_trim log log10 matmul
    max maxloc maxval min minloc minval mod modulo nint present real reshape sign sin sinh size
    sqrt sum tan tanh tiny transpose trim ubound adjustl ceiling floor merge selected_int_kind
    selected_real_kind null transfer spread cshift eoshift adjustr achar iachar ichar btest ibclr
    ibits ibset
""")
"""Generic names that a missing module or include is trusted not to redefine."""

_WIDER = (Type.UNKNOWN, Type.COMPLEX, Type.REAL)


def result_type(name: str, arguments: Sequence[Expr]) -> Type:
    function = FUNCTIONS[name]
    if function.result:
        return function.result
    types = [argument.type for argument in arguments]
    if function.generic == "transfer":
        types = types[1:]
    if not types:
        return Type.UNKNOWN
    if function.generic in ("matmul", "dot_product", "max", "min", "mod", "dim"):
        return next((wider for wider in _WIDER if wider in types), types[0])
    return Type.REAL if function.generic == "abs" and types[0] is Type.COMPLEX else types[0]

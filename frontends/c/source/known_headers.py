"""The headers of common libraries, as much of them as a program needs where they are missing."""

import re

_FFTW = """
#ifdef _Complex_I
typedef double _Complex fftw_complex; typedef float _Complex fftwf_complex;
#else
typedef double fftw_complex[2]; typedef float fftwf_complex[2];
#endif
typedef long fftw_plan, fftwf_plan; typedef int fftw_r2r_kind, fftwf_r2r_kind;
"""
_MPI = """
#include <stddef.h>
#define MPI_VERSION 3
typedef int MPI_Comm, MPI_Datatype, MPI_Op, MPI_Request, MPI_Group, MPI_Info, MPI_Win, MPI_File,
    MPI_Errhandler, MPI_Message, MPI_Fint;
typedef long MPI_Aint, MPI_Offset, MPI_Count;
typedef struct { int MPI_SOURCE, MPI_TAG, MPI_ERROR; } MPI_Status;
"""
_NETCDF = "#include <stddef.h>\ntypedef int nc_type;"
_HDF5 = """
#include <stdint.h>
#include <stdio.h>
typedef long hid_t, hssize_t; typedef unsigned long hsize_t, haddr_t; typedef _Bool hbool_t;
typedef int herr_t, htri_t, H5T_class_t, H5T_order_t, H5S_class_t, H5FD_mpio_xfer_t;
"""
_CBLAS = """
typedef enum CBLAS_ORDER { CblasRowMajor = 101, CblasColMajor } CBLAS_ORDER, CBLAS_LAYOUT;
typedef enum CBLAS_TRANSPOSE { CblasNoTrans = 111, CblasTrans, CblasConjTrans } CBLAS_TRANSPOSE;
enum { CblasUpper = 121, CblasLower, CblasNonUnit = 131, CblasUnit, CblasLeft = 141, CblasRight };
"""
_LAPACKE = "typedef int lapack_int; enum { LAPACK_ROW_MAJOR = 101, LAPACK_COL_MAJOR };"
# Its types, and how the names of its constants and functions begin.
_LIBRARIES = {
    "mpi.h": (_MPI, "MPI_"),
    "netcdf.h": (_NETCDF, "NC_|nc_"),
    "netcdf_par.h": ("", "NC_|nc_"),
    "pnetcdf.h": (f"#include <mpi.h>\n{_NETCDF}", "NC_|ncmpi_"),
    "hdf5.h": (_HDF5, "H5"),
    "hdf5_hl.h": ("#include <hdf5.h>", "H5"),
    "fftw3.h": (_FFTW, "FFTW_|fftwf?_"),
    "fftw3-mpi.h": ("#include <mpi.h>\n#include <fftw3.h>", "FFTW_|fftwf?_"),
    "cblas.h": (_CBLAS, "cblas_"),
    "lapacke.h": (_LAPACKE, "LAPACKE_"),
}
MISSING, KNOWN = "naraview_missing", "naraview_known"
_REAL_RESULT = re.compile(r"MPI_Wti|cblas_[sd]+(dot|nrm2|asum)|NC_FILL_(FLOAT|DOUBLE)")


def stand_in(name: str) -> str:
    """The text to read in place of a missing header."""
    if name not in _LIBRARIES:
        return f"#pragma {MISSING} {name}\n"
    text, prefixes = _LIBRARIES[name]
    guard = re.sub(r"\W", "_", f"{KNOWN}_{name}")
    return f"#ifndef {guard}\n#define {guard}\n#pragma {KNOWN} {prefixes}\n{text}\n#endif\n"


def is_real(name: str) -> bool:
    """Of a library's constant or function: any other gives an integer, or a handle."""
    return bool(_REAL_RESULT.match(name))

cimport cython
from cpython.buffer cimport PyBuffer_Release, PyObject_GetBuffer
from libc cimport math

cdef double NAN, MOST_WEIGHT, EARLIEST_TIME, SECONDS_AHEAD, DAY, NOT_AHEAD
cdef set NUMBER_TYPES, BOOL_TYPES
cdef object MOST_WHOLE, ZERO
cdef dict TRUTH_WORDS, KEYWORDS

cpdef unwrapped(value)
cpdef double number(value, str name) except? -1
cdef bint is_probability(double p) noexcept nogil
cdef double clamped(double p) noexcept nogil
cdef bint is_outcome(double y) noexcept nogil
@cython.locals(p=double)
cpdef double probability(value, str name) except -1
@cython.locals(y=double)
cpdef double outcome(value, str name) except -1
cpdef bint flag(value, str name) except -1
@cython.locals(amount=double)
cpdef double weight(value, str name) except -1
@cython.locals(seconds=double)
cpdef double moment(value, str name) except? -1
cpdef whole_number(value, str name, lowest, highest)
cpdef str savable(str text)
cpdef str keyword(value, str name)
cpdef identifier(value, str name, uuid_as=*)

@cython.locals(out='double *', row=Py_ssize_t)
cpdef checked(list column, str name, kind, first_row=*)
@cython.locals(ys='double *', ps='double *', rows=Py_ssize_t, bad=Py_ssize_t, row=Py_ssize_t)
cpdef Py_ssize_t first_bad_row(y_column, p_column) except -2
cpdef zeros(size)
cdef double *doubles(buffer) except? NULL

cdef extern from "structmember.h":
    ctypedef struct PyMemberDef:
        Py_ssize_t offset
    ctypedef struct PyMemberDescrObject:
        PyMemberDef *d_member

@cython.locals(offset=Py_ssize_t, start='char *')
cdef cell_in(row, slot)

cpdef double cell_number(cell, str field) except? -1
@cython.locals(p=double)
cpdef double cell_probability(cell, str field, str scale) except -1
@cython.locals(odds=double)
cdef double unscaled(double written, str scale) except? -1
cpdef double cell_truth(cell) except? -1
@cython.locals(y=double)
cpdef double cell_outcome(cell, str field, labels) except -1
@cython.locals(y=double)
cpdef cell_label(cell, str field, labels)
@cython.locals(amount=double)
cpdef double cell_weight(cell, str field) except -1
cpdef double cell_moment(cell, str field) except? -1
@cython.locals(y=double)
cpdef bint cell_flag(cell, str field) except -1
@cython.locals(whole=double)
cpdef cell_count(cell, str field)
cpdef str cell_name(cell, str field)
cpdef str cell_keyword(cell, str field)
cpdef cell_id(cell)
cpdef cell_nested(cell)

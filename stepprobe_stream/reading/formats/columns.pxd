cimport cython
from stepprobe_stream.core cimport values


@cython.final
cdef class RecordDecoder:
    cdef object shape, plans
    @cython.locals(rows=list, misfits=list)
    cpdef tuple decode_each(self, list texts, bint is_valid)
    cpdef fill(self, list columns, Py_ssize_t size, Py_ssize_t row, record)

cpdef list dig_column(list column, str path)
@cython.locals(column=list, at=Py_ssize_t)
cpdef list column_of(list rows, tuple getter)

@cython.final
cdef class Meaning:
    cdef object convert
    cdef readonly double highest
    cdef dict texts
    cdef list cells
    cdef double[64] numbers

    @cython.locals(out='double *', row=Py_ssize_t, at=size_t, number=double)
    cpdef of_rows(self, list rows, slot)
    cpdef double of_cell(self, cell) except? -1

cdef size_t address_of(cell) noexcept
@cython.locals(
    view='const unsigned char *', last=Py_ssize_t, first=Py_ssize_t, at=Py_ssize_t,
    newlines=Py_ssize_t, joints=Py_ssize_t,
    few_newlines='unsigned char', few_joints='unsigned char', is_closed='unsigned char',
    bits='unsigned char',
)
cpdef tuple survey(bytes text)
@cython.locals(row=list)
cpdef bint are_regular(list rows, Py_ssize_t width) except -1
@cython.locals(cell=str)
cpdef bint is_blank(list row) except -1
@cython.locals(row=list)
cpdef list cells_at(list rows, Py_ssize_t position)

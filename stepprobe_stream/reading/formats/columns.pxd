cimport cython
from cpython.object cimport Py_TYPE, descrgetfunc

@cython.final
cdef class RecordDecoder:
    cdef object shape, plans
    @cython.locals(rows=list, misfits=list)
    cpdef tuple decode_each(self, list texts, bint is_valid)
    cdef list columns_of(self, list rows)
    cpdef fill(self, list columns, Py_ssize_t size, Py_ssize_t row, record)

cpdef list dig_column(list column, str path)
@cython.locals(column=list, get=descrgetfunc, at=Py_ssize_t)
cdef list slots_of(list rows, slot)
@cython.locals(
    view='const unsigned char *', last=Py_ssize_t, first=Py_ssize_t, at=Py_ssize_t,
    newlines=Py_ssize_t, joints=Py_ssize_t,
    few_newlines='unsigned char', few_joints='unsigned char', is_closed='unsigned char',
)
cpdef tuple count_lines(bytes text)
@cython.locals(row=list)
cpdef bint are_regular(list rows, Py_ssize_t width) except -1
@cython.locals(cell=str)
cpdef bint is_blank(list row) except -1
@cython.locals(row=list)
cpdef list cells_at(list rows, Py_ssize_t position)

cimport cython
from stepprobe_stream.core cimport values

cdef object ABSENT

@cython.final
cdef class Group:
    cdef tuple stated
    cdef object member

cdef class Feed:
    cdef readonly object accumulator, options, schema, ended, directory, due
    cdef readonly tuple by
    cdef readonly dict unseen
    cdef public dict countdowns
    cdef readonly long long in_range
    cdef readonly Py_ssize_t row
    cdef public bint refuses_events
    cdef readonly bint has_met_events, began_with_ids
    cdef str scale
    cdef dict groups, problems
    cdef list columns, group_columns
    cdef Group whole
    cdef Py_ssize_t spellings
    cpdef take(self, Py_ssize_t start, Py_ssize_t stop)
    cdef Group group(self, Py_ssize_t row)
    @cython.locals(group=Group)
    cdef member(self, Py_ssize_t row)
    cdef list entries(self, key)
    cdef make_room(self)
    cdef str event_at(self, list column, Py_ssize_t row, frozenset events)
    cdef take_row(self, Py_ssize_t row)

cdef cell_at(list column, Py_ssize_t row)
cdef spelling(cell)

cimport cython
from stepprobe_stream.core cimport values

cdef object ABSENT
cdef Py_ssize_t MOST_IN_FLIGHT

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
    cdef public bint is_part, refuses_events
    cdef bint expires
    cdef double when
    cdef object labels, registry, filter
    cdef readonly bint has_met_events, began_with_ids
    cdef str scale, time_name
    cdef dict groups, problems
    cdef list columns, group_columns, events, ids, times
    cdef Group whole, shared
    cdef Py_ssize_t spellings
    cpdef take(self, Py_ssize_t start, Py_ssize_t stop)
    cdef Group group(self, Py_ssize_t row)
    @cython.locals(group=Group)
    cdef member(self, Py_ssize_t row)
    cdef list entries(self, key)
    cdef list found(self, key)
    cdef check_filter(self, cell)
    cdef make_room(self)
    cdef str event_at(self, Py_ssize_t row, frozenset events)
    cdef take_row(self, Py_ssize_t row)

cdef cell_at(list column, Py_ssize_t row)
cdef needed(list column, Py_ssize_t row, str name, str option)
cdef spelling(cell)

cimport cython
from stepprobe_stream.core cimport values

cdef bint IS_ATOMIC
cdef Py_ssize_t MOST_IN_FLIGHT

@cython.final
cdef class Guard:
    cdef readonly object mutex
    cdef readonly bint idle
    cdef int holds

@cython.final
cdef class Window:
    cdef readonly list items
    cdef readonly Py_ssize_t size, position
    cdef Py_ssize_t stride, summed
    cdef bint is_new_lap
    cdef object new_sums, lap
    cdef dict checkpoints
    cpdef push(self, item)

cdef class Entry:
    cdef readonly object id, key, owner
    cdef readonly bint is_open
    cdef name(self, id, key, owner)

@cython.final
cdef class InFlight:
    cdef readonly object entries
    cdef public object directory
    cdef public long long expired
    cdef str noun, state
    cpdef add(self, Entry entry)
    cpdef Entry get(self, key)
    cpdef remove(self, Entry entry)

cimport cython
from libc cimport math
from stepprobe_stream.core cimport values

cdef double NAN, YEAR
cdef bint IS_ATOMIC
cdef Py_ssize_t MOST_IN_FLIGHT

@cython.final
cdef class Guard:
    cdef readonly object mutex
    cdef readonly bint idle
    cdef int holds

@cython.final
cdef class Clock:
    cdef public double now, leap
    cdef public long long times_given
    cdef public bint is_capped
    cdef public object on_expiry
    @cython.locals(leap=double)
    cpdef double see(self, double when) except? -1

cdef class Recent:
    cdef object new_sums
    cdef int push(self, item, double when) except -1

cdef class TimeWindow(Recent):
    cdef public Clock clock
    cdef double width
    cdef dict slices
    cdef object past
    cdef long long latest
    cdef int push(self, item, double when) except -1
    cdef long long slice_of(self, double when) noexcept
    @cython.locals(latest='long long')
    cdef move_on(self)

cdef class Window(Recent):
    cdef list items
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t position, stride, summed
    cdef bint is_new_lap
    cdef object lap
    cdef dict checkpoints
    cdef int push(self, item, double when) except -1

cdef class Entry:
    cdef readonly object id, key, owner
    cdef readonly bint is_open
    cdef public double since
    cdef bint has_moved
    cpdef int name(self, id, key, owner) except -1

@cython.final
cdef class InFlight:
    cdef readonly dict entries
    cdef list by_age
    cdef public object directory
    cdef public long long expired
    cdef str noun, state
    cpdef add(self, Entry entry)
    cpdef Entry get(self, key)
    @cython.locals(entry=Entry)
    cpdef Entry pop(self, key)
    cpdef touch(self, Entry entry, double when)
    @cython.locals(entry=Entry)
    cdef Entry oldest(self)
    cpdef expire(self, Entry entry)

cdef class Ordered:
    cdef public Guard guard
    cdef public Clock clock
    cdef readonly InFlight in_flight
    cdef public Recent recent
    cdef public double lifetime
    cdef public bint is_timed
    cdef bint is_bare(self, double when) noexcept
    @cython.locals(entry=Entry)
    cpdef double tick(self, double when) except? -1
    cdef double timed(self, double when) except? -1
    cpdef double stamp(self, double when) except? -1
    cpdef refresh(self)

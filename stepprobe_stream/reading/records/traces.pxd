cimport cython
from stepprobe_stream.core cimport values
from stepprobe_stream.reading.records cimport feed
from stepprobe_stream.reading.records.feed cimport Feed, Group
from stepprobe_stream.traces.parser cimport OpenTrace, TraceParser, TraceScorer
from stepprobe_stream.traces.steps cimport StepRow

cdef object ABSENT
cdef frozenset EVENTS

cdef class TraceFeed(Feed):
    cdef TraceParser parser
    cdef list parts, step_parts, harness_parts, id_parts
    cdef tuple id_names
    cdef bint is_strict
    cdef bint is_from_harness(self, Py_ssize_t row) except -1
    cdef problem_at(self, Py_ssize_t row, bint is_needed)
    @cython.locals(tracker=TraceScorer, cells=list)
    cdef take_row(self, Py_ssize_t row)
    @cython.locals(trace=OpenTrace, group=Group, traces=list, ignored=list)
    cdef take_event(self, str event, key, Py_ssize_t row)
    @cython.locals(trace=OpenTrace, step=StepRow)
    cdef take_step(self, key, list traces, Py_ssize_t row)
    @cython.locals(traces=list, ignored=list)
    cdef tuple candidates(self, key, Py_ssize_t row)
    cdef bint has_finished(self, key, Py_ssize_t row) except -1

@cython.locals(named=int, at=Py_ssize_t)
cdef int fit(tuple stated, group) except -2

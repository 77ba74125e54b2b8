cimport cython
from stepprobe_stream.core cimport values
from stepprobe_stream.forecasts.scorer cimport ForecastScorer, PairedScorer
from stepprobe_stream.reading.records cimport feed
from stepprobe_stream.reading.records.feed cimport Feed

cdef object ABSENT, DEFAULT_PROVENANCE
cdef frozenset EVENTS

cdef class ForecastFeed(Feed):
    cdef str p_name, y_name, check_name, provenance_name
    cdef list ps, ys, checks, provenances, events, ids
    cdef object registry, last_cell, last_provenance
    @cython.locals(p=double, y=double, is_check=bint, tracker=ForecastScorer)
    cdef take_row(self, Py_ssize_t row)
    @cython.locals(p=double, is_check=bint, tracker=ForecastScorer)
    cdef freeze(self, key, Py_ssize_t row)
    @cython.locals(y=double, tracker=ForecastScorer)
    cdef release(self, key, str event, Py_ssize_t row)
    cdef bint check_at(self, Py_ssize_t row) except -1
    cdef provenance_at(self, Py_ssize_t row)
    cdef provenance_of(self, cell)

cdef class PairFeed(Feed):
    cdef str first, second, y_name
    cdef list ps, qs, ys
    @cython.locals(p=double, q=double, y=double, comparison=PairedScorer)
    cdef take_row(self, Py_ssize_t row)

cdef needed(list column, Py_ssize_t row, str name, str option)

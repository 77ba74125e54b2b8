cimport cython
from stepprobe_stream.core cimport values
from stepprobe_stream.forecasts.classes cimport ClassScorer
from stepprobe_stream.forecasts.scorer cimport Dealer, Forecast, ForecastScorer, PairedScorer
from stepprobe_stream.reading.records cimport feed
from stepprobe_stream.reading.records.feed cimport Feed

cdef object ABSENT, DEFAULT_PROVENANCE
cdef frozenset EVENTS

cdef class DealingFeed(Feed):
    cdef str y_name, weight_name
    cdef list ps, ys, weights, meanings
    @cython.locals(dealer=Dealer)
    cdef take_row(self, Py_ssize_t row)
    @cython.locals(dealer=Dealer)
    cdef take_forecast(self, key, Py_ssize_t row)
    @cython.final
    cdef double weight_at(self, Py_ssize_t row) except -1
    @cython.final
    @cython.locals(p=double)
    cdef double chance_at(self, list column, Py_ssize_t row, str name) except -1
    @cython.final
    cdef double truth_at(self, Py_ssize_t row) except -1
    cdef score(self, Py_ssize_t row)
    cdef freeze(self, Py_ssize_t row)
    @cython.locals(y=double)
    cdef outcome(self, Py_ssize_t row)
    cdef resolve(self, dealer, Forecast forecast, y)

cdef class ForecastFeed(DealingFeed):
    cdef str p_name, check_name, provenance_name
    cdef list checks, provenances
    cdef ForecastScorer alone
    @cython.locals(p=double, y=double, weight=double, is_check=bint, tracker=ForecastScorer)
    cdef score(self, Py_ssize_t row)
    @cython.locals(p=double, is_check=bint, tracker=ForecastScorer, forecast=Forecast)
    cdef freeze(self, Py_ssize_t row)
    @cython.locals(tracker=ForecastScorer)
    cdef resolve(self, dealer, Forecast forecast, y)
    @cython.final
    cdef bint check_at(self, Py_ssize_t row) except -1
    @cython.final
    cdef provenance_of(self, cell)

cdef class PairFeed(DealingFeed):
    cdef str first, second
    cdef list qs
    @cython.locals(p=double, q=double, y=double, comparison=PairedScorer)
    cdef score(self, Py_ssize_t row)
    cdef freeze(self, Py_ssize_t row)

cdef class ClassFeed(DealingFeed):
    cdef object reader
    cdef bint is_plain
    @cython.locals(tracker=ClassScorer)
    cdef score_as_written(self, Py_ssize_t row)
    cdef list p_columns, y_columns, harness_columns
    cdef tuple p_names, y_names
    @cython.locals(tracker=ClassScorer)
    cdef score(self, Py_ssize_t row)
    cdef freeze(self, Py_ssize_t row)
    cdef outcome(self, Py_ssize_t row)
    cdef resolve(self, dealer, Forecast forecast, y)
    cdef bint is_from_harness(self, Py_ssize_t row) except -1
    cdef forecast_at(self, Py_ssize_t row)

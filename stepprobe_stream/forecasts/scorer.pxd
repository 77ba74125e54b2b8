cimport cython
from libc cimport math
from stepprobe_stream cimport inference
from stepprobe_stream.core cimport values
from stepprobe_stream.core.order cimport Entry, Guard, InFlight, Window
from stepprobe_stream.forecasts cimport sums
from stepprobe_stream.forecasts.sums cimport Axis, Bins, Calibration, ForecastSums

cdef int BLOCK, BRIER, LOG_LOSS, SKILL

@cython.final
cdef class Forecast(Entry):
    cdef readonly double p
    cdef readonly bint is_check
    cdef readonly Py_ssize_t slot

@cython.final
cdef class DriftAlarm:
    cdef double alpha
    cdef Bins block
    cdef int filled
    cdef long long blocks
    cdef readonly list log_wealth
    cdef readonly object drift_at, since
    cdef add(self, double y, double p, long long n)
    @cython.locals(log_stake=double, ratios=list, k=Py_ssize_t, carried=double)
    cdef close_block(self, long long n)

cdef class ForecastScorer:
    cdef public Guard guard
    cdef readonly ForecastSums sums
    cdef public Window recent
    cdef public DriftAlarm alarm
    cdef readonly InFlight in_flight
    cdef dict spellings
    cdef object first_spelling
    cdef Py_ssize_t first_slot
    cdef public long long unscored, cancelled
    cdef read(self, bint of_checks, int score)
    @cython.locals(scores=Calibration)
    cdef derive(self, bint of_checks, int score)
    cdef Py_ssize_t slot_of(self, provenance) except -1
    cdef record(self, double y, double p, bint is_check, Py_ssize_t slot)
    cdef add(self, double y, double p, bint is_check, Py_ssize_t slot)
    @cython.locals(forecast=Forecast)
    cdef hold(self, id, double p, bint is_check, provenance)
    @cython.locals(forecast=Forecast)
    cdef double settle(self, key, double y) except -1
    @cython.locals(
        ys='double *', ps='double *', checks='double *', y=double, p=double,
        given=Py_ssize_t, check_step=bint, row=Py_ssize_t,
    )
    cdef follow_rows(self, y_column, p_column, tags, long long n, Py_ssize_t rows)

cdef class PairedScorer:
    cdef public Guard guard
    cdef readonly InFlight in_flight
    cdef public long long n, unscored
    cdef public double first_sum, second_sum, squared_difference
    cdef record(self, double y, double p, double q)
    cdef void add(self, double y, double p, double q) noexcept
    @cython.locals(ys='double *', ps='double *', qs='double *', row=Py_ssize_t)
    cpdef add_rows(self, y_column, first, second)

cimport cython
from libc cimport math
from stepprobe_stream.core cimport values
from stepprobe_stream.core.order cimport Entry, Ordered
from stepprobe_stream.forecasts cimport sums
from stepprobe_stream.forecasts.sums cimport Bins, Calibration, ForecastSums
from stepprobe_stream.inference cimport Evidence

cdef double NAN
cdef object ONE
cdef tuple OUTCOMES
cdef int BLOCK, IN_LINE, PASSED, BRIER, LOG_LOSS, SKILL, ECE, VERDICT

@cython.final
cdef class Forecast(Entry):
    cdef public double p, y, weight
    cdef public bint is_check
    cdef public int place
    cdef public Py_ssize_t slot
    cdef public long long number
    cdef public object details
    cdef inline int begin(self, double p, double weight) except -1

@cython.locals(forecast=Forecast)
cpdef Forecast new_forecast(double p, double weight)

@cython.final
cdef class DriftAlarm:
    cdef double alpha
    cdef Bins block
    cdef int filled
    cdef long long blocks
    cdef readonly list log_wealth
    cdef readonly object drift_at, since
    cdef add(self, double y, double p, long long n)
    @cython.locals(
        log_stake=double, evidence=Evidence, log_wealth=list, wealth=double,
        k=int, carried=double, staked=double,
    )
    cdef close_block(self, long long n)

cdef class Dealer(Ordered):
    cdef public list line
    cdef public Py_ssize_t front
    cdef public long long patience, waiting, dealt, answers, late, unscored, cancelled
    @cython.final
    cdef inline int deal(self, Forecast forecast, id, double when) except -1
    @cython.final
    cdef inline int join(self, Forecast forecast) except -1
    @cython.final
    cdef inline int answer(self, Forecast forecast, double y) except -1
    @cython.locals(first=Forecast)
    cpdef advance(self, bint releases_all)
    @cython.final
    cdef inline int trim(self) except -1
    cpdef double tick(self, double when) except? -1
    cdef take(self, Forecast forecast)

cdef class BinaryScorer(Dealer):
    cdef readonly ForecastSums sums
    cdef readonly Bins evidence
    cdef public Evidence weighed
    cdef public DriftAlarm alarm
    cdef double level
    cdef bint has_fine_bins
    @cython.final
    cdef read(self, bint of_checks, int score)
    @cython.final
    @cython.locals(scores=Calibration)
    cdef derive(self, bint of_checks, int score)
    @cython.final
    cdef Evidence weigh(self)
    @cython.final
    cdef bint follow(
        self, double y, double p, double weight, long long n, bint was_weighted
    ) except -1
    cpdef bint reaches(self, double level) except -1
    @cython.final
    cdef inline int watch_drift(self, double y, double p) except -1
    cdef take(self, Forecast forecast)

cdef class ForecastScorer(BinaryScorer):
    cdef dict spellings
    cdef object first_spelling
    cdef Forecast spare
    cdef Py_ssize_t first_slot
    @cython.final
    cdef inline Py_ssize_t slot_of(self, provenance) except -1
    @cython.final
    cdef inline int record(
        self, double y, double p, double weight, bint is_check, Py_ssize_t slot, double when
    ) except -1
    @cython.final
    cdef inline int add(
        self, double y, double p, double weight, bint is_check, Py_ssize_t slot, double when,
        bint is_due,
    ) except -1
    @cython.final
    @cython.locals(forecast=Forecast)
    cdef hold(self, id, double p, double weight, bint is_check, provenance, double when)
    @cython.final
    cdef double release(self, key, double y, double when) except -1
    @cython.final
    @cython.locals(forecast=Forecast)
    cdef double settle(self, key, double y, double when) except -1
    @cython.locals(
        ys='double *', ps='double *', weights='double *', checks='double *', whens='double *',
        y=double, p=double, weight=double, when=double, given=Py_ssize_t, row=Py_ssize_t,
        weight_step=bint, check_step=bint, time_step=bint,
    )
    cdef follow_rows(self, tuple columns, times, long long n, Py_ssize_t rows, bint is_weighted)
    @cython.final
    @cython.locals(halves=int)
    cdef inline int remember(
        self, double y, double p, double weight, bint is_check, double when
    ) except -1

cpdef double chance_of_true(dict by_class) except -1

cdef class PairedScorer(Dealer):
    cdef public long long n, differing
    cdef public double first_sum, second_sum, squared_difference, squared_brier_difference
    cdef record(self, double y, double p, double q, double when)
    cdef take(self, Forecast forecast)
    @cython.locals(first=double, second=double)
    cdef void add(self, double y, double p, double q) noexcept
    @cython.locals(ys='double *', ps='double *', qs='double *', row=Py_ssize_t)
    cpdef add_rows(self, y_column, first, second, times)

@cython.final
cdef class RevertibleBins:
    cdef readonly Bins bins
    cdef readonly long long held
    cdef readonly bint knows_label
    @cython.locals(knows_label=bint, y=double, p=double, weight=double)
    cpdef add(self, y_true, y_pred, w, double sign, label)
    cpdef put(self, double y, double p, double weight)

cimport cython
from libc cimport math
from stepprobe_stream.core cimport values

cdef double[22] STAKES, LOG_PRIORS, FULL_GROWTHS
cdef double[16] BETS, BET_COSTS, LOG_SHARES
cdef double[832] TILTS, TILT_GAINS

@cython.locals(
    height=double, target=double, mean=double, gains='double[22]', k=int,
    wealth=double, decline=double, share=double, step=double, growth=double, lost=double,
)
cdef double lowest_mean(double n, double total, double squares, double alpha) noexcept
cpdef mean_interval(double n, double total, double squares, double alpha)
cpdef double mixture_bound(double spread, double alpha)
@cython.locals(best=double, log_alpha=double, k=int, penalty=double)
cpdef double bernstein_bound(double squares, double scale, double alpha)
cpdef brier_interval(double n, double brier_sum, double spread, double squared_noise, double alpha)

@cython.locals(kept=double)
cpdef double log_odds(double p, double margin) noexcept nogil
cdef double faded(double exponent) noexcept
@cython.locals(
    sums='double *', gaps='double[26]', variances='double[26]', places='double[26]',
    used=int, bin=int, unevenness=double, gap=double, variance=double, middle=double,
    spread=double, lean=double, n=double, p_sum=double, y_sum=double, mean=double, noise=double,
    place=double, shift=double, slope=double,
)
cpdef str hint_of(bins)

@cython.final
cdef class Evidence:
    cdef object store
    cdef double *terms
    cdef double[25] ratios
    @cython.locals(k=int, bin=int, n=double)
    cdef void weigh(self, double *sums) noexcept
    @cython.locals(logs='double[32]', top=double, total=double, gain=double, k=int)
    cdef void weigh_bin(self, int bin, double n, double mean, double wins) noexcept
    @cython.locals(top=double, k=int)
    cdef double highest(self) noexcept
    @cython.locals(top=double, total=double, k=int)
    cdef double log_evidence(self) noexcept
    @cython.locals(top=double)
    cdef bint reaches(self, double level) noexcept

@cython.locals(
    sums='double *', at=Py_ssize_t, wins=double, losses=double, pairs=double,
    ordered_pairs=double, all_wins=double, losses_below=double,
)
cpdef roc_area(histogram)
@cython.locals(
    sums='double *', pools='double *', at=Py_ssize_t, end=Py_ssize_t,
    n=double, wins=double, total=double,
)
cpdef double recalibrated_brier_sum(histogram) except? -1
@cython.locals(
    points='double *', at=Py_ssize_t, end=Py_ssize_t, slope=double, intercept=double,
    gap=double, lean=double, mass=double, moment=double, inertia=double, z=double, fitted=double,
    error=double, variance=double, determinant=double, turn=double, lift=double, size=double,
)
cpdef logistic_fit(histogram)
@cython.locals(
    end=Py_ssize_t, at=Py_ssize_t, closeness=double, limit=double, p=double
)
cdef Py_ssize_t gather(double *sums, Py_ssize_t size, double *points) noexcept
@cython.locals(
    at=Py_ssize_t, wins=bint, loses=bint,
    has_win=bint, has_loss=bint, is_win_below=bint, is_loss_below=bint,
)
cdef bint overlaps(double *points, Py_ssize_t end) noexcept

cimport cython
from libc cimport math
cdef double[240] TILTS, TILT_GAINS
@cython.locals(ratios='double[24]', tenth=int, k=int, at=int, n=double, p_sum=double, y_sum=double)
cpdef list log_likelihood_ratios(list tenths)
@cython.locals(
    total=double, n=double, p_sum=double, y_sum=double, lean=double, variance=double, gap=double
)
cdef double log_unevenness(list tenths)
cpdef double log_add(double first, double second)
@cython.locals(top=double, total=double, value=double)
cpdef double log_mean(list logs)
cdef double[24] RATE_BETS, RATE_GAINS, RATE_PENALTIES
cpdef double mixture_bound(double spread, double alpha)
@cython.locals(best=double, bet=double, k=int, penalty=double)
cpdef double bernstein_bound(double squares, double scale, double alpha)
@cython.locals(best=double, log_alpha=double, k=int, bet=double, exponent=double)
cdef double lowest_rate(double total, double n, double alpha)
cpdef rate_interval(double total, double n, double alpha)
@cython.locals(pools=list, n=double, wins=double, last_n=double, last_wins=double)
cpdef list pool_adjacent_violators(list buckets)
@cython.locals(ordered_pairs=double, all_wins=double, losses_below=double, n=double, wins=double)
cpdef roc_area(list buckets)

cimport cython
from libc cimport math
from stepprobe_stream.core cimport values

cdef double ABOVE_HALF, FLOOR, TAIL, BUCKETS_PER_LOG
cdef Py_ssize_t TAIL_BUCKETS, BUCKETS

cpdef double brier_of(double y, double p) noexcept nogil
cpdef double likelihood_of(double y, double p) noexcept nogil
cdef double *onward(double *sums, Py_ssize_t at) noexcept nogil
cdef Py_ssize_t thousandths_in(double p) noexcept nogil
@cython.locals(depth=Py_ssize_t)
cdef Py_ssize_t bucket_of(double p) noexcept nogil

@cython.final
cdef class Axis:
    cdef readonly tuple edges
    cdef readonly Py_ssize_t size
    cdef object store
    cdef double *bounds
    cdef unsigned short[1001] guesses
    @cython.locals(bin=Py_ssize_t)
    cdef Py_ssize_t bin_of(self, double p) noexcept nogil

@cython.final
cdef class Bins:
    cdef readonly Axis axis
    cdef readonly object store
    cdef double *sums
    cpdef void add(self, double y, double p, double weight) noexcept nogil
    cdef void add_at(self, Py_ssize_t bin, double y, double p, double weight) noexcept nogil
    cdef void count(self, double y, double p) noexcept nogil
    cdef void count_at(self, Py_ssize_t bin, double y, double p) noexcept nogil
    @cython.locals(at=Py_ssize_t)
    cpdef list rows(self)
    @cython.locals(at=Py_ssize_t, gaps=double, weight=double)
    cpdef calibration_error(self)
    @cython.locals(at=Py_ssize_t, worst=double)
    cpdef worst_gap(self)
    @cython.locals(at=Py_ssize_t, excess=double, gap=double)
    cpdef double excess_squared_gaps(self) noexcept
    @cython.locals(at=Py_ssize_t, total=double)
    cpdef double wins(self) noexcept
    @cython.locals(bin=Py_ssize_t, size=Py_ssize_t, n=double, weight=double, wins=double, row=tuple)
    cpdef tuple described(self, kind, rate)
    @cython.locals(at=Py_ssize_t)
    cpdef clear(self)
    @cython.locals(at=Py_ssize_t)
    cpdef add_state(self, state)

@cython.final
cdef class Calibration:
    cdef readonly Bins bins
    cdef readonly double hits, brier_squares, squared_weights
    cdef readonly long long ties, clipped, weighted
    cdef readonly Py_ssize_t slots
    cdef object store
    cdef double *scores
    cpdef reserve(self, Py_ssize_t slots)
    cpdef void add(self, double y, double p, double weight, Py_ssize_t slot) noexcept nogil
    @cython.locals(brier=double, likelihood=double)
    cdef inline void add_at(
        self, Py_ssize_t bin, double y, double p, double weight, Py_ssize_t slot
    ) noexcept nogil
    cdef void score(
        self, Py_ssize_t slot, double n, double weight, double brier, double likelihood
    ) noexcept nogil
    cpdef long long count(self, Py_ssize_t slot) noexcept
    cpdef double weight(self) noexcept
    cpdef double brier_sum(self, Py_ssize_t slot) noexcept
    cpdef brier(self, Py_ssize_t slot)
    cpdef skill(self, Py_ssize_t slot)
    cpdef log_loss(self, Py_ssize_t slot)

@cython.final
cdef class Histogram:
    cdef readonly object store
    cdef double *sums
    cdef void add_at(self, Py_ssize_t bucket, double y, double p, double weight) noexcept nogil
    @cython.locals(
        found='int[1540]', count=Py_ssize_t, first=Py_ssize_t, bucket=Py_ssize_t, at=Py_ssize_t,
        out='double *',
    )
    cpdef occupied(self)
    @cython.locals(at=Py_ssize_t)
    cpdef list dump(self)
    @cython.locals(bucket=Py_ssize_t, weight=double, wins=double, p_sum=double)
    cpdef add_state(self, list state)

@cython.final
cdef class ForecastSums:
    cdef readonly Calibration overall, checks
    cdef readonly dict provenances
    cdef readonly double spread, squared_noise
    cdef readonly Histogram histogram
    @cython.locals(bin=Py_ssize_t, bucket=Py_ssize_t)
    cdef void add(
        self, double y, double p, double weight, bint is_check, Py_ssize_t slot, Bins evidence
    ) noexcept nogil
    @cython.locals(noise=double)
    cdef inline void add_at(
        self, Py_ssize_t bin, Py_ssize_t bucket, double y, double p, double weight, Py_ssize_t slot
    ) noexcept nogil
    @cython.locals(
        ys='double *', ps='double *', weights='double *', checks='double *', slots='double *',
        bins='int[256]', watched='int[256]', buckets='int[256]', checked='int[256]',
        y=double, p=double, weight=double, weight_step=bint, check_step=bint, slot_step=bint,
        is_even=bint, is_bare=bint, size=Py_ssize_t, found=Py_ssize_t,
        rows=Py_ssize_t, first=Py_ssize_t, k=Py_ssize_t, row=Py_ssize_t, slot=Py_ssize_t,
    )
    cpdef add_rows(self, tuple columns, Bins evidence)

cimport cython
from libc cimport math
from stepprobe_stream cimport inference
from stepprobe_stream.core cimport values
from stepprobe_stream.core.order cimport Guard
from stepprobe_stream.forecasts cimport sums

cdef int HATS
cdef double[4] FIRST_SHARES

@cython.final
cdef class Filter:
    cdef int size
    cdef double restlessness, softening, q
    cdef list stores
    cdef double *correction
    cdef double *covariance
    cdef double *priors
    cdef double *leverage
    @cython.locals(size=int, i=int, j=int, mean=double, variance=double)
    cdef double predict(self, double *features) noexcept
    @cython.locals(size=int, i=int, j=int, push=double, shrink=double)
    cdef void learn(self, double y) noexcept

cdef class Mixture:
    cdef readonly Guard guard
    cdef readonly long long n
    cdef readonly double saved_loss
    cdef Filter slow, fast, curve
    cdef double[4] shares, opinions
    cdef double[11] features
    @cython.locals(out='double *', row=Py_ssize_t)
    cdef adjust_many(self, given)
    @cython.locals(place=double, mixed=double, hat=int, k=int)
    cdef double mix(self, double p) noexcept
    @cython.locals(total=double, dealt_again=double, k=int)
    cdef void learn(self, double y, double p) noexcept

cimport cython
from libc cimport math
from stepprobe_stream.core cimport values
from stepprobe_stream.forecasts.scorer cimport BinaryScorer, Forecast
from stepprobe_stream.forecasts.sums cimport Axis

cdef double NAN, FLOOR
cdef Py_ssize_t FEW

cpdef label_of(value)
@cython.locals(top=double, total=double, odd=double, number=double, odds=list)
cpdef list softmax(list numbers)
cpdef Py_ssize_t position_of(y_true, Py_ssize_t size) except -1

@cython.final
cdef class OwnScores:
    cdef bint is_right
    cdef double scale, confidence, given, brier, loss
    @cython.locals(
        total=double, squares=double, lowest=double, highest=double, p=double, others=double,
        k=Py_ssize_t,
    )
    cdef bint judge(self, double *ps, Py_ssize_t size, Py_ssize_t truth) noexcept nogil

@cython.locals(
    few='double[17]', ps='double *', own=OwnScores, labels=list, weight=double,
    size=Py_ssize_t, k=Py_ssize_t, truth=Py_ssize_t,
)
cpdef add_classes(bins, y_true, y_pred, w, double sign, bint is_of_top_label)

@cython.final
cdef class ClassSums:
    cdef Axis axis
    cdef Py_ssize_t width, positions
    cdef readonly dict rows
    cdef object store, position_store
    cdef double *sums
    cdef double *position_rows
    cdef readonly double brier_sum, brier_squares, loss_sum
    cdef readonly long long clipped
    cdef OwnScores last
    cdef double first_edge
    @cython.locals(k=Py_ssize_t, row=Py_ssize_t)
    cdef void offer(self, double *rows, Py_ssize_t size, Py_ssize_t count, double weight) noexcept
    @cython.locals(
        sums='double *', width=Py_ssize_t, scale=double, first_edge=double, p=double,
        k=Py_ssize_t, row=Py_ssize_t, at=Py_ssize_t,
    )
    cdef void add(
        self, double *ps, double *rows, Py_ssize_t size, Py_ssize_t truth, double weight
    ) noexcept nogil
    @cython.locals(
        truths='double *', rows='double *', out='double *', weights='double *', all_ps='double *',
        ps='double *', weight_step=bint, all_weight=double,
        count=Py_ssize_t, bad=Py_ssize_t, row=Py_ssize_t, k=Py_ssize_t, truth=Py_ssize_t,
    )
    cpdef Py_ssize_t add_rows(
        self, matrix, Py_ssize_t size, truth_column, weight_column, scored
    ) except -2

cdef class ClassScorer(BinaryScorer):
    cdef readonly ClassSums classes
    @cython.final
    @cython.locals(
        few_ps='double[17]', few_rows='double[17]', ps='double *', rows='double *',
        size=Py_ssize_t, k=Py_ssize_t, truth=Py_ssize_t, row=Py_ssize_t, true_row=Py_ssize_t,
        is_known=bint,
    )
    cdef score(self, y_true, y_pred, double weight, double when, dealt)
    @cython.final
    @cython.locals(y=double, p=double, k=Py_ssize_t)
    cdef add(
        self, double *ps, double *rows, Py_ssize_t size, Py_ssize_t truth,
        double weight, double when, dealt,
    )

cpdef plain_forecast(y_pred)

cimport cython
from stepprobe_stream.core cimport values
from stepprobe_stream.forecasts cimport sums
from stepprobe_stream.forecasts.sums cimport Calibration, Histogram

cdef object astuple, TraceSummary
cdef int WRONG, RIGHT, UNLABELLED
cdef Py_ssize_t MOST_STEPS
@cython.final
cdef class StepRow:
    cdef readonly long long index
    cdef readonly int code
    cdef readonly double p
    cdef readonly str error_type

    cdef amend(self, StepRow later)

@cython.locals(row=StepRow)
cdef StepRow step_row(long long index, label, double p, error_type)

@cython.final
cdef class Steps:
    cdef readonly list rows

    @cython.locals(last=StepRow)
    cdef long long next_index(self) noexcept
    @cython.locals(depth=Py_ssize_t, following='long long', known=StepRow)
    cdef put(self, StepRow row)
    cdef sort(self)
    @cython.locals(
        ffs=Py_ssize_t, labelled=Py_ssize_t, wrong=Py_ssize_t, depth=Py_ssize_t, row=StepRow
    )
    cpdef tuple cascade(self)
    @cython.locals(
        length=Py_ssize_t, known_length=Py_ssize_t, depth=Py_ssize_t, row=StepRow,
        error_types=list, step_forecasts=list,
    )
    cpdef summary(self, is_correct_final, tokens)

@cython.locals(count=int)
cdef int hundredths_in(double p) noexcept
cdef mark_run(dict changes, int start, int stop)

@cython.final
cdef class TraceCounts:
    cdef public long long n_problems, n_graded, n_correct, n_with_tokens
    cdef public long long n_labelled, n_failed, n_renumbered, ecr_n, untyped_errors
    cdef public double token_sum, ffs_sum, ecr_sum, ecr_squares
    cdef public long long verified_failed, verified_clean
    cdef readonly dict right_on_failed, right_on_clean
    cdef readonly Histogram histogram
    cdef readonly list depths
    cdef readonly dict error_types
    cdef readonly Calibration steps
    cpdef check_room(self, error_types)
    @cython.locals(share=double)
    cpdef add_item(self, trace)
    @cython.locals(
        depth=Py_ssize_t, unbroken=Py_ssize_t, label=double, p=double, lowest=double, at_failure=double
    )
    cdef add_steps(self, list forecasts, Py_ssize_t ffs, Py_ssize_t length)
    cdef add_depths(self, Py_ssize_t ffs, Py_ssize_t known_length)
    cdef reach(self, Py_ssize_t size)

cimport cython
from cpython.unicode cimport PyUnicode_1BYTE_DATA
from stepprobe_stream.core cimport values
from stepprobe_stream.core.order cimport Entry, Ordered
from stepprobe_stream.traces cimport steps as kernel
from stepprobe_stream.traces.steps cimport StepRow, Steps, TraceCounts

cdef object ABSENT, INDEX, LABEL, CHANCE, ERROR_TYPE
cdef list NO_SHAPE
cdef double NAN
cdef Py_ssize_t MOST_STEPS, FINAL, OTHER_FINAL, TOKENS, RAW_OUTPUT, CHANCES, STEPS

@cython.final
cdef class TraceParser:
    cdef readonly tuple names, step_names
    cdef readonly bint has_met_p
    cdef str p_name, scale
    cdef object plans, step_plans, decoded_step, labels
    cpdef whole(self, trace)
    cdef record(self, list cells)
    cdef final(self, list cells)
    cdef summary(self, Steps steps, list cells)
    cdef double chance(self, p) except -1
    @cython.locals(chance=double)
    cdef StepRow step(self, index, is_correct, p, error_type)
    @cython.locals(absent=int)
    cdef StepRow listed_step(self, step)
    @cython.locals(
        steps=Steps, row=StepRow, position=Py_ssize_t, indexed=Py_ssize_t, is_rising=bint,
        following='long long',
    )
    cdef Steps steps(self, listed, list chances)

cdef TraceParser PARSER
@cython.locals(cells=list, at=Py_ssize_t)
cdef list picked(plans, record, Py_ssize_t count)
cdef argument(value)

cdef class TraceScorer(Ordered):
    cdef readonly TraceCounts counts
    cdef public object samples, problems
    cpdef checked_problem(self, problem)
    @cython.final
    cdef add_summary(self, summary, problem, double when, bint is_strict)

@cython.final
cdef class OpenTrace(Entry):
    cdef readonly Steps steps
    cdef public object problem
    cdef readonly object summary
    cdef TraceScorer tracker
    cdef put(self, StepRow step, double when)
    cdef add(self, StepRow step)
    cdef finish_as(self, TraceParser parser, list cells, double when, bint is_strict)
    cdef check_open(self)

@cython.locals(words=Py_ssize_t, follows_space=bint, is_space=bint, character=Py_UCS4)
cpdef Py_ssize_t count_words(str text) except -1
cdef unsigned char is_ascii_space(unsigned char code) noexcept
@cython.locals(
    view='const unsigned char *', length=Py_ssize_t, words=Py_ssize_t, first=Py_ssize_t, at=Py_ssize_t,
    few='unsigned char',
)
cdef Py_ssize_t count_ascii_words(str text) except -1

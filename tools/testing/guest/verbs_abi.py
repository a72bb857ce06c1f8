# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The constants, structures and functions of libibverbs and librdmacm, for ctypes.

A structure that only the libraries allocate is declared as far as it is read.
"""

import ctypes
import functools
import os
from ctypes import Structure, c_int, c_size_t, c_uint8, c_uint32, c_uint64, c_void_p
from enum import IntEnum, IntFlag
from pathlib import Path
from typing import Any

SHIM = Path(__file__).resolve().parents[3] / "build/tools/verbs-shim.so"


class Access(IntFlag):
    NONE = 0
    LOCAL_WRITE = 1
    REMOTE_WRITE = 2
    REMOTE_READ = 4
    REMOTE_ATOMIC = 8
    MW_BIND = 16
    ALL = 31


class Op(IntEnum):
    WRITE = 0
    WRITE_WITH_IMM = 1
    SEND = 2
    SEND_WITH_IMM = 3
    READ = 4
    CMP_SWAP = 5
    FETCH_ADD = 6
    LOCAL_INV = 7
    BIND_MW = 8
    SEND_WITH_INV = 9


class Flag(IntFlag):
    NONE = 0
    FENCE = 1
    SIGNALED = 2
    SOLICITED = 4
    INLINE = 8


class Status(IntEnum):
    SUCCESS = 0
    LOC_LEN_ERR = 1
    LOC_QP_OP_ERR = 2
    LOC_PROT_ERR = 4
    FLUSH_ERR = 5
    MW_BIND_ERR = 6
    BAD_RESP_ERR = 7
    LOC_ACCESS_ERR = 8
    REM_INV_REQ_ERR = 9
    REM_ACCESS_ERR = 10
    REM_OP_ERR = 11
    REM_ABORT_ERR = 16
    FATAL_ERR = 19
    GENERAL_ERR = 21


class WcOp(IntEnum):
    SEND = 0
    WRITE = 1
    READ = 2
    CMP_SWAP = 3
    FETCH_ADD = 4
    BIND_MW = 5
    LOCAL_INV = 6
    RECV = 128
    RECV_WITH_IMM = 129


class WcFlag(IntFlag):
    WITH_IMM = 2
    WITH_INV = 8


class QpState(IntEnum):
    RESET = 0
    INIT = 1
    RTR = 2
    RTS = 3
    SQD = 4
    SQE = 5
    ERR = 6


class Async(IntEnum):
    CQ_ERR = 0
    QP_FATAL = 1
    QP_REQ_ERR = 2
    QP_ACCESS_ERR = 3
    COMM_EST = 4
    SQ_DRAINED = 5
    DEVICE_FATAL = 8
    PORT_ACTIVE = 9
    PORT_ERR = 10
    SRQ_ERR = 14
    SRQ_LIMIT_REACHED = 15
    QP_LAST_WQE_REACHED = 16
    GID_CHANGE = 18


class Cm(IntEnum):
    ADDR_RESOLVED = 0
    ADDR_ERROR = 1
    ROUTE_RESOLVED = 2
    ROUTE_ERROR = 3
    CONNECT_REQUEST = 4
    CONNECT_RESPONSE = 5
    CONNECT_ERROR = 6
    UNREACHABLE = 7
    REJECTED = 8
    ESTABLISHED = 9
    DISCONNECTED = 10
    DEVICE_REMOVAL = 11
    ADDR_CHANGE = 14
    TIMEWAIT_EXIT = 15


PS_TCP = 0x106
QPT_RC = 2
QP_STATE_MASK = 1
SRQ_LIMIT_MASK = 2


def fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Sge(Structure):
    _fields_ = fields(c_uint64, "addr") + fields(c_uint32, "length lkey")


class BindInfo(Structure):
    _fields_ = fields(c_void_p, "mr") + fields(c_uint64, "addr length") + fields(c_int, "access")


class MwBind(Structure):
    _fields_ = [("wr_id", c_uint64), ("send_flags", c_int), ("info", BindInfo)]


class SendWr(Structure):
    """A Read or Write keeps its key where an atomic keeps its first operand."""

    _fields_ = [
        ("wr_id", c_uint64),
        *fields(c_void_p, "next sg_list"),
        *fields(c_uint32, "num_sge opcode send_flags imm_or_rkey"),
        *fields(c_uint64, "remote_addr rkey_or_compare_add swap atomic_rkey xrc"),
        ("mw", c_void_p),
        ("mw_rkey", c_uint32),
        ("bind_info", BindInfo),
    ]


class RecvWr(Structure):
    _fields_ = [("wr_id", c_uint64), *fields(c_void_p, "next sg_list"), ("num_sge", c_int)]


class Wc(Structure):
    _fields_ = [
        ("wr_id", c_uint64),
        *fields(c_uint32, "status opcode vendor_err byte_len imm_or_rkey qp_num src_qp flags"),
        ("rest", c_uint64),
    ]


class QpInitAttr(Structure):
    _fields_ = [
        *fields(c_void_p, "qp_context send_cq recv_cq srq"),
        *fields(c_uint32, "max_send_wr max_recv_wr max_send_sge max_recv_sge max_inline_data"),
        *fields(c_int, "qp_type sq_sig_all"),
    ]


class QpAttr(Structure):
    _fields_ = [
        ("state", c_int),
        ("path", c_uint32 * 8),
        *fields(c_uint32, "max_send_wr max_recv_wr max_send_sge max_recv_sge max_inline_data"),
        ("before", c_uint8 * 70),
        *fields(c_uint8, "max_rd_atomic max_dest_rd_atomic"),
        ("after", c_uint8 * 16),
    ]


class SrqAttr(Structure):
    _fields_ = fields(c_uint32, "max_wr max_sge limit")


class SrqInitAttr(Structure):
    _fields_ = [("srq_context", c_void_p), ("attr", SrqAttr)]


class AsyncEvent(Structure):
    _fields_ = [("element", c_void_p), ("type", c_int)]


class Context(Structure):
    _fields_ = [
        ("device", c_void_p),
        ("ops", c_void_p * 32),
        *fields(c_int, "cmd_fd async_fd num_comp_vectors"),
    ]


class CompChannel(Structure):
    _fields_ = [("context", c_void_p), ("fd", c_int)]


class Mr(Structure):
    _fields_ = fields(c_void_p, "context pd addr length") + fields(c_uint32, "handle lkey rkey")


class Mw(Structure):
    _fields_ = fields(c_void_p, "context pd") + fields(c_uint32, "rkey")


class Qp(Structure):
    _fields_ = [
        *fields(c_void_p, "context qp_context pd send_cq recv_cq srq"),
        *fields(c_uint32, "handle qp_num"),
    ]


class CmId(Structure):
    _fields_ = fields(c_void_p, "verbs channel context qp")


class ConnParam(Structure):
    _fields_ = [
        ("private_data", c_void_p),
        *fields(c_uint8, "private_data_len responder_resources initiator_depth"),
        *fields(c_uint8, "flow_control retry_count rnr_retry_count srq"),
        ("qp_num", c_uint32),
    ]


class CmEvent(Structure):
    _fields_ = [
        *fields(c_void_p, "id listen_id"),
        *fields(c_int, "event status"),
        ("conn", ConnParam),
    ]


@functools.cache
def _function(name: str, result: Any) -> Any:
    function = _library()[name]
    function.restype = result
    return function


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(str(SHIM), use_errno=True)


def _argument(value: Any) -> Any:
    """Passes a number in a whole register, and a structure by its address."""
    if isinstance(value, int):
        return c_size_t(value)
    return ctypes.byref(value) if isinstance(value, (Structure, c_void_p)) else value


def invoke(name: str, *arguments: Any, result: Any = c_int) -> Any:
    """Calls any function of the two libraries or the shim, and returns its result as it is."""
    return _function(name, result)(*map(_argument, arguments))


def call(name: str, *arguments: Any) -> None:
    """Calls a function that returns 0, or else an error number or -1."""
    if outcome := invoke(name, *arguments):
        number = outcome if outcome > 0 else ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")


def create(name: str, *arguments: Any) -> int:
    """Calls a function that returns a pointer, or else NULL."""
    pointer: int | None = invoke(name, *arguments, result=c_void_p)
    if not pointer:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")
    return pointer

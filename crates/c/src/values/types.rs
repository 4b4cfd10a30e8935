//! The C types that a value can be given or taken in.

/// What a buffer holds: one of the `BW_TYPE_` constants.
pub type bw_type = u32;

/// `bool`.
pub const BW_TYPE_BOOL: bw_type = 1;
/// `uint8_t`. Also the type of bytes.
pub const BW_TYPE_U8: bw_type = 2;
/// `int8_t`.
pub const BW_TYPE_I8: bw_type = 3;
/// `uint16_t`.
pub const BW_TYPE_U16: bw_type = 4;
/// `int16_t`.
pub const BW_TYPE_I16: bw_type = 5;
/// `uint32_t`.
pub const BW_TYPE_U32: bw_type = 6;
/// `int32_t`.
pub const BW_TYPE_I32: bw_type = 7;
/// `uint64_t`.
pub const BW_TYPE_U64: bw_type = 8;
/// `int64_t`.
pub const BW_TYPE_I64: bw_type = 9;
/// `float`, for any float or angle. A rotation is four: x, y, z and w.
pub const BW_TYPE_F32: bw_type = 10;
/// `double`, for the same.
pub const BW_TYPE_F64: bw_type = 11;
/// `bw_actor`, for a reference.
pub const BW_TYPE_ACTOR: bw_type = 12;
/// `char`: UTF-8, for text. The count leaves out the NUL, which reading adds.
pub const BW_TYPE_TEXT: bw_type = 13;
/// `char`: JSON, for any value at all. It is counted as text is.
pub const BW_TYPE_JSON: bw_type = 14;

//! The types by which maths crates exchange vectors and rotations.

use super::hints::Leaf;
use super::scalars::rotation_kind;
use super::{Hints, Net, Shape};
use crate::schema::Kind;
use crate::schema::kind::rotation;
use crate::schema::kind::words::next;

macro_rules! vectors {
    ($($vector:ident $len:literal),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Net + Copy> Net for mint::$vector<T> {
            const SHAPE: Shape = <[T; $len]>::SHAPE;

            fn kind(hints: &Hints) -> Kind {
                <[T; $len]>::kind(hints)
            }

            #[inline]
            fn write(&self, kind: &Kind, out: &mut Vec<u64>) {
                Into::<[T; $len]>::into(*self).write(kind, out);
            }

            #[inline]
            fn read(kind: &Kind, words: &mut &[u64]) -> Self {
                <[T; $len]>::read(kind, words).into()
            }
        }
    )*};
}

vectors!(Vector2 2, Vector3 3, Vector4 4, Point2 2, Point3 3);

#[diagnostic::do_not_recommend]
impl Net for mint::Quaternion<f32> {
    const SHAPE: Shape = Shape::of(Leaf::Quaternion);

    fn kind(hints: &Hints) -> Kind {
        rotation_kind(hints)
    }

    #[inline]
    fn write(&self, kind: &Kind, out: &mut Vec<u64>) {
        let Kind::Rotation { bits } = *kind else { kind.mismatch("a quaternion") };
        out.push(rotation::word((*self).into(), bits));
    }

    #[inline]
    fn read(kind: &Kind, words: &mut &[u64]) -> Self {
        let Kind::Rotation { bits } = *kind else { kind.mismatch("a quaternion") };
        rotation::value(next(words), bits).into()
    }
}

//! Lists that are indexed by a typed id, so that an id of one kind of node cannot index another.

use std::marker::PhantomData;
use std::ops::{Deref, Index, IndexMut, Range};

/// An index into an [`Arena`].
pub trait Handle: Copy {
    fn from_index(index: usize) -> Self;
    fn to_index(self) -> usize;
}

/// Defines a distinct [`Handle`] type for each name.
macro_rules! define_handles {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(usize);

        impl Handle for $name {
            fn from_index(index: usize) -> Self {
                Self(index)
            }

            fn to_index(self) -> usize {
                self.0
            }
        }
    )*};
}
define_handles!(ExpressionId, StatementId, DeclarationId, VariableId, StructureId, FunctionId);

/// An iterator over a range of consecutive handles.
#[derive(Clone, Debug)]
pub struct HandleRange<H>(pub(super) Range<usize>, PhantomData<H>);

impl<H: Handle> Iterator for HandleRange<H> {
    type Item = H;

    fn next(&mut self) -> Option<H> {
        self.0.next().map(H::from_index)
    }
}

/// A list of `T` that only an `H` can index. It iterates as a slice.
pub struct Arena<H, T>(Vec<T>, PhantomData<H>);

impl<H: Handle, T> Arena<H, T> {
    pub fn new() -> Self {
        Self(Vec::new(), PhantomData)
    }

    pub fn push(&mut self, item: T) -> H {
        self.0.push(item);
        H::from_index(self.0.len() - 1)
    }

    pub fn iter_ids(&self) -> HandleRange<H> {
        self.iter_ids_from(0)
    }

    /// Returns the handles of the items from index `start` to the last.
    pub fn iter_ids_from(&self, start: usize) -> HandleRange<H> {
        HandleRange(start..self.0.len(), PhantomData)
    }

    pub fn iter_with_ids(&self) -> impl DoubleEndedIterator<Item = (H, &T)> {
        self.0.iter().enumerate().map(|(index, item)| (H::from_index(index), item))
    }

    /// Builds a parallel list that has the same handles.
    pub fn map<U>(&self, convert: impl FnMut(&T) -> U) -> Arena<H, U> {
        Arena(self.0.iter().map(convert).collect(), PhantomData)
    }
}

impl<H, T> Deref for Arena<H, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'a, H, T> IntoIterator for &'a Arena<H, T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<H: Handle, T> Index<H> for Arena<H, T> {
    type Output = T;

    fn index(&self, id: H) -> &T {
        &self.0[id.to_index()]
    }
}

impl<H: Handle, T> IndexMut<H> for Arena<H, T> {
    fn index_mut(&mut self, id: H) -> &mut T {
        &mut self.0[id.to_index()]
    }
}

//! Arrays that are used where they lie in the program's image, so that loading
//! an engine reads next to nothing.

use std::{borrow::Cow, collections::HashMap, sync::OnceLock};

use bytemuck::Pod;
use serde::{Serialize, de::DeserializeOwned};

/// Every table starts on a line of the processor's cache.
const ALIGNMENT: usize = 64;

pub type Table<T> = Cow<'static, [T]>;

/// Appends a table, for [`read`].
pub fn write<T: Pod>(table: &[T], out: &mut Vec<u8>) {
    let bytes: &[u8] = bytemuck::cast_slice(table);
    out.extend((bytes.len() as u64).to_ne_bytes());
    out.resize(out.len().next_multiple_of(ALIGNMENT), 0);
    out.extend(bytes);
    out.resize(out.len().next_multiple_of(ALIGNMENT), 0);
}

/// Takes a table off the front of `bytes`. It is copied only if misaligned.
pub fn read<T: Pod>(bytes: &mut &'static [u8]) -> Table<T> {
    let (head, rest) = bytes.split_at(ALIGNMENT);
    let len = head.first_chunk().expect("it has that length");
    let len = u64::from_ne_bytes(*len) as usize;
    *bytes = &rest[len.next_multiple_of(ALIGNMENT)..];
    match bytemuck::try_cast_slice(&rest[..len]) {
        Ok(table) => Cow::Borrowed(table),
        Err(_) => Cow::Owned(bytemuck::pod_collect_to_vec(&rest[..len])),
    }
}

/// Numbered lists, end to end in one table.
#[derive(Debug)]
pub struct Lists<T: Pod> {
    /// Where each list starts in `items`, and then the end.
    starts: Table<u32>,
    items: Table<T>,
}

impl<T: Pod> Default for Lists<T> {
    fn default() -> Lists<T> {
        Lists { starts: vec![0].into(), items: Table::default() }
    }
}

impl<T: Pod> Lists<T> {
    pub fn push(&mut self, list: &[T]) {
        self.items.to_mut().extend(list);
        self.starts.to_mut().push(self.items.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn get(&self, index: u32) -> &[T] {
        let index = index as usize;
        let start = self.starts[index] as usize;
        &self.items[start..self.starts[index + 1] as usize]
    }

    /// Returns all the lists, end to end.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        write(&self.starts, out);
        write(&self.items, out);
    }

    pub fn read(bytes: &mut &'static [u8]) -> Lists<T> {
        Lists { starts: read(bytes), items: read(bytes) }
    }
}

/// Numbers lists of bytes, and keeps each only once.
#[derive(Default)]
pub struct Distinct {
    pub lists: Lists<u8>,
    numbers: HashMap<Vec<u8>, u32>,
}

impl Distinct {
    pub fn number(&mut self, bytes: &[u8]) -> u32 {
        if let Some(&number) = self.numbers.get(bytes) {
            return number;
        }
        let number = self.lists.len() as u32;
        self.lists.push(bytes);
        self.numbers.insert(bytes.to_vec(), number);
        number
    }
}

/// Serialises a value for [`Packed`].
pub fn pack(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data serialises")
}

/// Serialised values. Most are never needed, so each is unpacked on first use.
#[derive(Debug)]
pub struct Packed<T> {
    pub bytes: Lists<u8>,
    values: Vec<OnceLock<Box<T>>>,
}

impl<T: DeserializeOwned> Packed<T> {
    pub fn new(bytes: Lists<u8>) -> Packed<T> {
        let values = (0..bytes.len()).map(|_| OnceLock::new()).collect();
        Packed { bytes, values }
    }

    #[inline]
    pub fn get(&self, index: u32) -> &T {
        self.values[index as usize].get_or_init(|| {
            postcard::from_bytes(self.bytes.get(index)).expect("we packed it")
        })
    }
}

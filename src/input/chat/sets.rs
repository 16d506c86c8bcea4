//! Disjoint sets of rows, each known by its first.

/// A row's number. Memory runs out long before these do.
pub type Index = u32;

pub struct Sets {
    parents: Vec<Index>,
    /// For a first row, whether the log has an id for its conversation.
    pub is_named: Vec<bool>,
}

impl Sets {
    pub fn of(rows: usize) -> Sets {
        Sets {
            parents: (0..rows as Index).collect(),
            is_named: vec![false; rows],
        }
    }

    pub fn first(&mut self, mut row: Index) -> Index {
        while self.parents[row as usize] != row {
            let above = self.parents[self.parents[row as usize] as usize];
            self.parents[row as usize] = above;
            row = above;
        }
        row
    }

    pub fn join(&mut self, a: Index, b: Index) {
        let (a, b) = (self.first(a), self.first(b));
        let (first, other) = (a.min(b), a.max(b) as usize);
        self.parents[other] = first;
        self.is_named[first as usize] |= self.is_named[other];
    }

    pub fn join_unless_named_apart(&mut self, a: Index, b: Index) {
        let (a, b) = (self.first(a), self.first(b));
        if !(self.is_named[a as usize] && self.is_named[b as usize]) {
            self.join(a, b);
        }
    }
}

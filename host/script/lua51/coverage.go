package lua51

import (
	"sync"
	"sync/atomic"
)

// Coverage counts how often each line runs. It is safe for concurrent use.
type Coverage struct {
	mu    sync.Mutex
	files map[string]map[int]*atomic.Int64
}

// NewCoverage returns an empty Coverage to pass to Compile.
func NewCoverage() *Coverage {
	return &Coverage{files: map[string]map[int]*atomic.Int64{}}
}

// Files returns, for each compiled file, its executable lines and how often each has run.
func (c *Coverage) Files() map[string]map[int]int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	files := make(map[string]map[int]int64, len(c.files))
	for name, lines := range c.files {
		files[name] = make(map[int]int64, len(lines))
		for line, hits := range lines {
			files[name][line] = hits.Load()
		}
	}
	return files
}

// counter marks a line as executable and returns its count.
func (c *Coverage) counter(file string, line int) *atomic.Int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.files[file] == nil {
		c.files[file] = map[int]*atomic.Int64{}
	}
	if c.files[file][line] == nil {
		c.files[file][line] = new(atomic.Int64)
	}
	return c.files[file][line]
}

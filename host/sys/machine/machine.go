// Package machine measures this computer's processor, memory and disks.
package machine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/mem"

	"bridge/host/sys/backoff"
)

const (
	sample = 200 * time.Millisecond
	// diskTimeout keeps a sleeping disk or a dead network mount from holding up an answer.
	diskTimeout = 400 * time.Millisecond
)

// Space is how full the memory or a disk is.
type Space struct {
	Total   uint64  `json:"total" doc:"Its size in bytes."`
	Free    uint64  `json:"free" doc:"The bytes that programs can still use."`
	Percent float64 `json:"percent" doc:"How much of it is in use, from 0 to 100."`
}

// Load is how busy the computer is.
type Load struct {
	CPU    float64 `json:"cpu" doc:"How busy the processors are, from 0 to 100."`
	Cores  int     `json:"cores" doc:"How many there are."`
	Memory Space   `json:"memory" doc:"The main memory."`
}

// Disk is a file system.
type Disk struct {
	Path string `json:"path" doc:"Where it is mounted, or the path that was asked about."`
	Space
}

// Measure watches the computer for a fifth of a second.
func Measure(ctx context.Context) (Load, error) {
	busy, err := cpu.PercentWithContext(ctx, sample, false)
	if err != nil || len(busy) == 0 {
		return Load{}, errors.Join(errors.New("cannot measure the processor"), err)
	}
	memory, err := mem.VirtualMemoryWithContext(ctx)
	if err != nil {
		return Load{}, fmt.Errorf("cannot measure the memory: %w", err)
	}
	used := 100 * float64(memory.Total-memory.Available) / float64(max(memory.Total, 1))
	return Load{CPU: busy[0], Cores: runtime.NumCPU(), Memory: Space{memory.Total, memory.Available, used}}, nil
}

// Disks measures the file systems that hold paths, or with none given each local one. Those that fail or do not
// answer in time are left out.
func Disks(ctx context.Context, paths []string) []Disk {
	ctx, cancel := context.WithTimeout(ctx, diskTimeout)
	defer cancel()
	if len(paths) == 0 {
		paths = mounts(ctx)
	}
	disks := make([]Disk, len(paths))
	var measuring sync.WaitGroup
	for i, path := range paths {
		measuring.Go(func() {
			// The system call cannot be interrupted, so a stuck one is left behind.
			if usage, err := backoff.Await(ctx, func() (*disk.UsageStat, error) { return disk.UsageWithContext(ctx, path) }); err == nil {
				disks[i] = Disk{path, Space{usage.Total, usage.Free, usage.UsedPercent}}
			}
		})
	}
	measuring.Wait()
	return slices.DeleteFunc(disks, func(d Disk) bool { return d.Total == 0 })
}

// mounts lists each device that a user can fill, once.
func mounts(ctx context.Context) (paths []string) {
	partitions, _ := disk.PartitionsWithContext(ctx, false) // on an error it still returns those that it could read
	if runtime.GOOS != "windows" {
		paths = []string{"/"} // a container's root is no device
	}
	slices.SortStableFunc(partitions, func(a, b disk.PartitionStat) int { return len(a.Mountpoint) - len(b.Mountpoint) })
	seen := map[string]bool{}
	for _, p := range partitions {
		hidden := slices.Contains(p.Opts, "ro") || slices.Contains(p.Opts, "bind") || strings.HasPrefix(p.Mountpoint, "/System/")
		if !hidden && !seen[p.Device] && p.Mountpoint != "/" {
			paths = append(paths, p.Mountpoint)
		}
		seen[p.Device] = true
	}
	return paths
}

//go:build unix

package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"rules_krm/tools/dev/checkout"
	"rules_krm/tools/dev/corpus"
)

// A sample is one turn of one side.
type sample struct {
	time time.Duration
	// peak is the largest resident size in bytes, or 0 where it is not measured.
	peak   int64
	output string
}

type side func() (sample, error)

// A row is one comparison.
type row struct {
	name, aim              string
	slower, faster         side
	needsCorpus, sameBytes bool
	// prepare and finish may be nil.
	prepare, finish func() error
}

func (r row) report() (err error) {
	if r.finish != nil {
		defer func() { err = errors.Join(err, r.finish()) }()
	}
	if r.prepare != nil {
		if err := r.prepare(); err != nil {
			return err
		}
	}
	var ratios, slowTimes, fastTimes []float64
	var slowPeak, fastPeak int64
	for range *rounds {
		slow, slowErr := r.slower()
		fast, fastErr := r.faster()
		if err := errors.Join(slowErr, fastErr); err != nil {
			return err
		}
		if r.sameBytes && slow.output != fast.output {
			return errors.New("the two sides gave different bytes")
		}
		ratios = append(ratios, slow.time.Seconds()/fast.time.Seconds())
		slowTimes, fastTimes = append(slowTimes, slow.time.Seconds()), append(fastTimes, fast.time.Seconds())
		slowPeak, fastPeak = max(slowPeak, slow.peak), max(fastPeak, fast.peak)
	}
	memory := ""
	if slowPeak > 0 {
		memory = fmt.Sprintf("%d MB, %d MB", slowPeak>>20, fastPeak>>20)
	}
	_, err = fmt.Printf("| %s | %.2f | %.2f to %.2f | %s | %.3f s | %.3f s | %s |\n",
		r.name, median(ratios), slices.Min(ratios), slices.Max(ratios), r.aim, median(slowTimes), median(fastTimes), memory)
	return err
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// processes measures the CPU time of a process for each build: the sum over the builds, and the mean over the repeats.
func processes(call []string, root string, builds []corpus.Row, repeats int) side {
	return func() (sample, error) {
		var total sample
		output := sha256.New()
		for _, build := range slices.Repeat(builds, repeats) {
			var messages strings.Builder
			command := checkout.Command(root, nil, call[0], slices.Concat(call[1:], build.Flags(), []string{build.Dir})...)
			command.Stdout, command.Stderr = output, &messages
			if err := command.Run(); err != nil {
				return total, fmt.Errorf("%s: %w\n%s", command, err, &messages)
			}
			state := command.ProcessState
			total.time += (state.UserTime() + state.SystemTime()) / time.Duration(repeats)
			if usage, ok := state.SysUsage().(*syscall.Rusage); ok {
				total.peak = max(total.peak, residentBytes(usage))
			}
		}
		total.output = string(output.Sum(nil))
		return total, nil
	}
}

func residentBytes(usage *syscall.Rusage) int64 {
	if runtime.GOOS == "darwin" {
		return usage.Maxrss
	}
	return usage.Maxrss << 10
}

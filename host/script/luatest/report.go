package luatest

import (
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"bridge/host/script/lua51"
)

// countFailures counts the tests that failed.
func countFailures(results []Result) (count int) {
	for _, r := range results {
		if r.Failure != "" {
			count++
		}
	}
	return count
}

func (r Result) details() string {
	details := strings.TrimRight(r.Failure, "\n")
	if r.Printed != "" {
		details += "\nprinted:\n" + indent(r.Printed, "  ")
	}
	return details
}

func indent(text, with string) string {
	return with + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+with)
}

// Text reports the failures and the totals.
func Text(results []Result, took time.Duration) string {
	var out strings.Builder
	for _, r := range results {
		if r.Failure != "" {
			fmt.Fprintf(&out, "FAIL %s: %s\n%s\n\n", r.File, r.Name, indent(r.details(), "  "))
		}
	}
	failed := countFailures(results)
	fmt.Fprintf(&out, "%d passed, %d failed in %.2f s\n", len(results)-failed, failed, took.Seconds())
	return out.String()
}

// TAP reports in the Test Anything Protocol, version 13.
func TAP(results []Result, _ time.Duration) string {
	var out strings.Builder
	fmt.Fprintf(&out, "TAP version 13\n1..%d\n", len(results))
	escape := strings.NewReplacer(`\`, `\\`, "#", `\#`, "\n", " ", "\r", " ")
	for i, r := range results {
		name := escape.Replace(r.File + ": " + r.Name)
		if r.Failure == "" {
			fmt.Fprintf(&out, "ok %d - %s\n", i+1, name)
		} else {
			fmt.Fprintf(&out, "not ok %d - %s\n%s\n", i+1, name, indent(r.details(), "# "))
		}
	}
	return out.String()
}

// JUnit reports as the XML that CI services read.
func JUnit(results []Result, took time.Duration) string {
	type failure struct {
		Message string `xml:"message,attr"`
		Details string `xml:",chardata"`
	}
	type testcase struct {
		Class   string   `xml:"classname,attr"`
		Name    string   `xml:"name,attr"`
		Time    string   `xml:"time,attr"`
		Failure *failure `xml:"failure"`
	}
	seconds := func(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
	suite := struct {
		XMLName  xml.Name   `xml:"testsuite"`
		Name     string     `xml:"name,attr"`
		Tests    int        `xml:"tests,attr"`
		Failures int        `xml:"failures,attr"`
		Time     string     `xml:"time,attr"`
		Cases    []testcase `xml:"testcase"`
	}{Name: "bridge lua test", Tests: len(results), Failures: countFailures(results), Time: seconds(took)}
	for _, r := range results {
		c := testcase{Class: r.File, Name: r.Name, Time: seconds(r.Took)}
		if first, _, _ := strings.Cut(r.Failure, "\n"); r.Failure != "" {
			c.Failure = &failure{first, r.details()}
		}
		suite.Cases = append(suite.Cases, c)
	}
	text, _ := xml.MarshalIndent(suite, "", "  ") // strings and numbers always encode
	return xml.Header + string(text) + "\n"
}

// coverageReport lists, for each file in the folder named label, the share of its lines that ran and those that did not.
func coverageReport(coverage *lua51.Coverage, label string) string {
	var out strings.Builder
	files := coverage.Files()
	total, totalRun := 0, 0
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasPrefix(file, label+"/") {
			continue
		}
		hits, run := files[file], 0
		var gaps []string
		first := 0 // of the present gap
		for _, line := range slices.Sorted(maps.Keys(hits)) {
			switch {
			case hits[line] > 0:
				run, first = run+1, 0
			case first == 0:
				first, gaps = line, append(gaps, fmt.Sprint(line))
			default:
				gaps[len(gaps)-1] = fmt.Sprintf("%d-%d", first, line)
			}
		}
		total, totalRun = total+len(hits), totalRun+run
		if fmt.Fprintf(&out, "%3d%%  %s", 100*run/len(hits), file); gaps != nil {
			fmt.Fprintf(&out, "  not run: %s", strings.Join(gaps, ", "))
		}
		out.WriteByte('\n')
	}
	fmt.Fprintf(&out, "%3d%%  of %d lines\n", 100*totalRun/max(total, 1), total)
	return out.String()
}

package lua51

import (
	"strings"
	"time"

	"github.com/ncruces/go-strftime"
	lua "github.com/yuin/gopher-lua"
)

const maxDateFormat = 64 << 10

var osLibrary = []entry{
	export("clock", func(L *lua.LState) int { return pushNumber(L, now(L).Sub(stateOf(L).started).Seconds()) }),
	export("date", osDate),
	export("difftime", func(L *lua.LState) int { return pushNumber(L, intArg(L, 1)-optional(L, 2, intArg, 0)) }),
	export("time", osTime),
}

func now(L *lua.LState) time.Time { return stateOf(L).options.Now() }

func osDate(L *lua.LState) int {
	format, utc := strings.CutPrefix(optional(L, 1, stringArg, "%c"), "!")
	if len(format) > maxDateFormat {
		failArg(L, 1, "format is longer than 64 KiB")
	}
	charge(L, 50+len(format))
	t := now(L)
	if L.Get(2) != lua.LNil {
		t = time.Unix(int64(numberArg(L, 2)), 0).In(t.Location())
	}
	if utc {
		t = t.UTC()
	}
	if format != "*t" {
		return pushString(L, strftime.Format(format, t))
	}
	return push(L, fill(L.CreateTable(0, 9), []entry{
		{"year", lua.LNumber(t.Year())}, {"month", lua.LNumber(t.Month())}, {"day", lua.LNumber(t.Day())},
		{"hour", lua.LNumber(t.Hour())}, {"min", lua.LNumber(t.Minute())}, {"sec", lua.LNumber(t.Second())},
		{"wday", lua.LNumber(t.Weekday() + 1)}, {"yday", lua.LNumber(t.YearDay())}, {"isdst", lua.LBool(t.IsDST())},
	}))
}

func osTime(L *lua.LState) int {
	if L.Get(1) == lua.LNil {
		return pushNumber(L, now(L).Unix())
	}
	const required = -1
	date := tableArg(L, 1)
	field := func(name string, fallback int) int {
		if n, ok := toNumber(L.GetField(date, name)); ok {
			return int(n)
		}
		if fallback == required {
			fail(L, "field '%s' missing in date table", name)
		}
		return fallback
	}
	day, month, year := field("day", required), field("month", required), field("year", required)
	t := time.Date(year, time.Month(month), day, field("hour", 12), field("min", 0), field("sec", 0), 0, now(L).Location())
	// In the hour that repeats when clocks go back, isdst says which of the two is meant.
	if summer, ok := L.GetField(date, "isdst").(lua.LBool); ok && bool(summer) != t.IsDST() {
		for _, other := range []time.Time{t.Add(-time.Hour), t.Add(time.Hour)} {
			if other.Hour() == t.Hour() {
				return pushNumber(L, other.Unix())
			}
		}
	}
	return pushNumber(L, t.Unix())
}

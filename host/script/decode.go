package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"bridge/host/script/lua51"
	"bridge/host/sys/duration"
)

// Limits on the data of one call, in either direction.
const (
	maxDepth     = 100
	maxValues    = 1_000_000
	maxTextBytes = 64 << 20
	maxExact     = 1 << 53 // the largest whole number that Lua holds exactly
)

// valueError says which part of a value is wrong.
type valueError struct {
	path string
	err  error
}

func (e *valueError) Error() string {
	return fmt.Sprintf("%.120s %v", strings.TrimPrefix(e.path, "."), e.err)
}

// at puts step, such as ".name" or "[2]", before the path of err.
func at(step string, err error) error {
	if inner, ok := errors.AsType[*valueError](err); ok {
		return &valueError{step + inner.path, inner.err}
	}
	return &valueError{step, err}
}

func atIndex(i int, err error) error { return at(fmt.Sprintf("[%d]", i+1), err) }

func wrongType(want string, got lua.LValue) error {
	if got == lua.LNil {
		return fmt.Errorf("is missing: it must be %s", want)
	}
	return fmt.Errorf("must be %s, not a %s", want, got.Type())
}

// decoder copies Lua values into Go ones.
type decoder struct {
	state     *State
	functions bool // plain data may hold functions, as Callbacks
	partial   bool // any field may be missing

	open          []*lua.LTable // the tables being read, outermost first
	values, bytes int
}

// decode stores v in out, which is addressable.
func (d *decoder) decode(v lua.LValue, out reflect.Value) (err error) {
	switch target := out.Addr().Interface().(type) {
	case *time.Duration:
		*target, err = decodeDuration(v)
		return err
	case *time.Time:
		*target, err = decodeTime(v)
		return err
	case *Callback:
		fn, ok := v.(*lua.LFunction)
		if !ok {
			return wrongType("a function", v)
		}
		*target = Callback{d.state, fn}
		return nil
	case *any:
		*target, err = d.required(v)
		return err
	case *json.RawMessage:
		data, err := d.required(v)
		if err == nil {
			*target, err = json.Marshal(data)
		}
		return err
	}
	switch out.Kind() {
	case reflect.Pointer:
		out.Set(reflect.New(out.Type().Elem()))
		return d.decode(v, out.Elem())
	case reflect.Struct, reflect.Slice, reflect.Map:
		return d.table(v, out)
	}
	return d.scalar(v, out)
}

func (d *decoder) scalar(v lua.LValue, out reflect.Value) error {
	switch {
	case out.Kind() == reflect.String:
		s, ok := v.(lua.LString)
		if !ok {
			return wrongType("a string", v)
		}
		out.SetString(string(s))
		return d.spend(0, len(s))
	case out.Kind() == reflect.Bool:
		b, ok := v.(lua.LBool)
		if !ok {
			return wrongType("true or false", v)
		}
		out.SetBool(bool(b))
		return nil
	case !out.CanFloat() && !out.CanInt() && !out.CanUint():
		return fmt.Errorf("has the Go type %s, which Lua cannot give", out.Type())
	}
	n, err := finite(v)
	switch {
	case err != nil:
		return err
	case out.CanFloat():
		out.SetFloat(n)
	case n != math.Trunc(n):
		return fmt.Errorf("must be a whole number, not %v", v)
	case math.Abs(n) <= maxExact && out.CanInt() && !out.OverflowInt(int64(n)):
		out.SetInt(int64(n))
	case n >= 0 && n <= maxExact && out.CanUint() && !out.OverflowUint(uint64(n)):
		out.SetUint(uint64(n))
	default:
		return fmt.Errorf("is out of range: %v", v)
	}
	return nil
}

func finite(v lua.LValue) (float64, error) {
	n, ok := v.(lua.LNumber)
	if !ok {
		return 0, wrongType("a number", v)
	}
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return 0, fmt.Errorf("must be a finite number, not %v", float64(n))
	}
	return float64(n), nil
}

func decodeDuration(v lua.LValue) (time.Duration, error) {
	switch v := v.(type) {
	case lua.LString:
		return duration.Parse(string(v), time.Second)
	case lua.LNumber:
		return duration.FromSeconds(float64(v))
	}
	return 0, wrongType(`seconds or a duration such as "1h30m"`, v)
}

func decodeTime(v lua.LValue) (time.Time, error) {
	const first, last = -62135596800, 253402300799 // the years 1 to 9999
	n, err := finite(v)
	if err != nil {
		return time.Time{}, err
	}
	if n < first || n > last {
		return time.Time{}, fmt.Errorf("must be seconds since 1970, not %v (is it milliseconds?)", v)
	}
	return time.UnixMicro(int64(math.Round(n * 1e6))), nil
}

// spend counts data against the limits. A table that holds one string or table many times is small only in Lua.
func (d *decoder) spend(values, bytes int) error {
	if d.values += values; d.values > maxValues {
		return fmt.Errorf("is past the limit of %d values", maxValues)
	}
	if d.bytes += bytes; d.bytes > maxTextBytes {
		return fmt.Errorf("is past the limit of %d MiB of text", maxTextBytes>>20)
	}
	return nil
}

func (d *decoder) table(v lua.LValue, out reflect.Value) error {
	t, ok := v.(*lua.LTable)
	switch {
	case !ok:
		return wrongType("a table", v)
	case slices.Contains(d.open, t):
		return errors.New("is a table that contains itself")
	case len(d.open) >= maxDepth:
		return fmt.Errorf("is nested more than %d tables deep", maxDepth)
	}
	d.open = append(d.open, t)
	t = lua51.Entries(t)
	defer func() { d.open = d.open[:len(d.open)-1] }()
	switch out.Kind() {
	case reflect.Struct:
		return d.options(t, out)
	case reflect.Slice:
		return d.list(t, out)
	}
	return d.dictionary(t, out)
}

func (d *decoder) options(t *lua.LTable, out reflect.Value) error {
	fields := Fields(out.Type())
	for key, _ := t.Next(lua.LNil); key != lua.LNil; key, _ = t.Next(key) {
		name, _ := key.(lua.LString)
		if !slices.ContainsFunc(fields, func(f Field) bool { return f.Name == string(name) }) {
			return unknownKey(key, fields)
		}
	}
	for i := range fields {
		if err := d.field(t.RawGetString(fields[i].Name), &fields[i], out); err != nil {
			return err
		}
	}
	return d.spend(len(fields), 0)
}

func unknownKey(key lua.LValue, fields []Field) error {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	if near := nearest(key.String(), names); near != "" && key.Type() == lua.LTString {
		return fmt.Errorf("has the unknown key %.40q; did you mean %q?", key.String(), near)
	}
	return fmt.Errorf("has the unknown key %.40q; the keys are %s", key.String(), strings.Join(names, ", "))
}

// field stores v in the field f of the struct parent.
func (d *decoder) field(v lua.LValue, f *Field, parent reflect.Value) error {
	if v == lua.LNil && (f.Optional || d.partial) {
		return nil
	}
	out := parent.FieldByIndex(f.index)
	err := d.decode(v, out)
	if err == nil && f.Enum != nil && (!d.partial || !out.IsZero()) {
		err = checkChoice(reflect.Indirect(out), f.Enum)
	}
	if err != nil {
		return at("."+f.Name, err)
	}
	return nil
}

func checkChoice(v reflect.Value, choices []string) error {
	if v.Kind() == reflect.Slice {
		for i := range v.Len() {
			if err := checkChoice(v.Index(i), choices); err != nil {
				return atIndex(i, err)
			}
		}
	} else if !slices.Contains(choices, v.String()) {
		return fmt.Errorf("must be one of %s, not %.40q", strings.Join(choices, ", "), v.String())
	}
	return nil
}

// listLength returns the highest key of t, or false unless t is a list. A list may have gaps, as JSON's null leaves,
// but a table keyed by ids is none.
func listLength(t *lua.LTable) (int, bool) {
	const slack = 100
	count, highest := 0, 0.0
	for key, _ := t.Next(lua.LNil); key != lua.LNil; key, _ = t.Next(key) {
		n, _ := key.(lua.LNumber)
		if n < 1 || float64(n) != math.Trunc(float64(n)) {
			return 0, false
		}
		count, highest = count+1, max(highest, float64(n))
	}
	return int(highest), highest <= float64(2*count+slack)
}

func (d *decoder) list(t *lua.LTable, out reflect.Value) error {
	length, ok := listLength(t)
	if !ok {
		return errors.New("must be a list, with only the keys 1, 2, 3 and so on")
	}
	if err := d.spend(length, 0); err != nil {
		return err
	}
	out.Set(reflect.MakeSlice(out.Type(), length, length))
	for i := range length {
		item := t.RawGet(lua.LNumber(i + 1))
		if item == lua.LNil && out.Index(i).Kind() == reflect.Interface {
			continue
		}
		if err := d.decode(item, out.Index(i)); err != nil {
			return atIndex(i, err)
		}
	}
	return nil
}

func (d *decoder) dictionary(t *lua.LTable, out reflect.Value) error {
	out.Set(reflect.MakeMap(out.Type()))
	for key, v := t.Next(lua.LNil); key != lua.LNil; key, v = t.Next(key) {
		name, ok := key.(lua.LString)
		if !ok {
			return fmt.Errorf("has the %s %v as a key where only strings can be; use tostring", key.Type(), key)
		}
		if err := d.spend(1, len(name)); err != nil {
			return err
		}
		item := reflect.New(out.Type().Elem()).Elem()
		if err := d.decode(v, item); err != nil {
			return at("."+string(name), err)
		}
		out.SetMapIndex(reflect.ValueOf(string(name)).Convert(out.Type().Key()), item)
	}
	return nil
}

// required is plain for a value that may not be nil.
func (d *decoder) required(v lua.LValue) (any, error) {
	if v == lua.LNil {
		return nil, errors.New("is missing")
	}
	return d.plain(v)
}

// plain returns v as nil, a bool, float64, string, []any or map[string]any. An empty table is a map, unless it came
// from Go as a list.
func (d *decoder) plain(v lua.LValue) (any, error) {
	switch v := v.(type) {
	case *lua.LNilType:
		return nil, nil
	case lua.LBool:
		return bool(v), nil
	case lua.LNumber:
		return finite(v)
	case lua.LString:
		return string(v), d.spend(0, len(v))
	case *lua.LFunction:
		if d.functions {
			return Callback{d.state, v}, nil
		}
	case *lua.LTable:
		kind := reflect.TypeFor[map[string]any]()
		if length, ok := listLength(v); ok && (length > 0 || v.Metatable == d.state.emptyList) {
			kind = reflect.TypeFor[[]any]()
		}
		out := reflect.New(kind).Elem()
		err := d.table(v, out)
		return out.Interface(), err
	}
	return nil, wrongType("plain data (a string, number, boolean or table)", v)
}

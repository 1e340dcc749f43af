package script

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"bridge/host/sys/fault"
)

// encoder copies Go values into Lua.
type encoder struct {
	state  *State
	values int
}

// encode converts v, which has depth tables around it.
func (e *encoder) encode(v reflect.Value, depth int) (lua.LValue, error) {
	if !v.IsValid() {
		return lua.LNil, nil
	}
	switch v.Type() {
	case reflect.TypeFor[time.Duration]():
		return lua.LNumber(time.Duration(v.Int()).Seconds()), nil
	case reflect.TypeFor[time.Time]():
		if t, _ := reflect.TypeAssert[time.Time](v); !t.IsZero() {
			return lua.LNumber(float64(t.UnixMicro()) / 1e6), nil
		}
		return lua.LNumber(0), nil
	case reflect.TypeFor[Callback]():
		if callback, _ := reflect.TypeAssert[Callback](v); callback.state == e.state {
			return callback.fn, nil
		} else if callback.IsSet() {
			return e.state.proxy(callback), nil
		}
		return lua.LNil, nil
	case reflect.TypeFor[json.RawMessage]():
		return e.encodeJSON(v.Bytes(), depth)
	case reflect.TypeFor[json.Number]():
		return encodeNumber(json.Number(v.String())), nil
	}
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return lua.LString(v.String()), nil
	case kind == reflect.Bool:
		return lua.LBool(v.Bool()), nil
	case v.CanInt():
		return lua.LNumber(v.Int()), nil
	case v.CanUint():
		return lua.LNumber(v.Uint()), nil
	case v.CanFloat():
		return lua.LNumber(v.Float()), nil
	case kind == reflect.Pointer || kind == reflect.Interface:
		return e.encode(v.Elem(), depth)
	case depth >= maxDepth:
		return nil, fault.New("too_large", "the data is nested more than %d tables deep", maxDepth)
	case kind == reflect.Struct:
		return e.encodeStruct(v, depth+1)
	case kind == reflect.Slice:
		return e.encodeList(v, depth+1)
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return e.encodeMap(v, depth+1)
	}
	return nil, fmt.Errorf("the Go type %s cannot be given to Lua", v.Type())
}

func (e *encoder) spend(values int) error {
	if e.values += values; e.values > maxValues {
		return fault.New("too_large", "the data holds more than %d values", maxValues)
	}
	return nil
}

func (e *encoder) encodeField(parent reflect.Value, f *Field, depth int) (lua.LValue, error) {
	v := parent.FieldByIndex(f.index)
	if f.Optional && v.IsZero() {
		return lua.LNil, nil
	}
	return e.encode(v, depth)
}

func (e *encoder) encodeStruct(v reflect.Value, depth int) (lua.LValue, error) {
	fields := Fields(v.Type())
	t := e.state.vm.CreateTable(0, len(fields))
	for i := range fields {
		item, err := e.encodeField(v, &fields[i], depth)
		if err != nil {
			return nil, err
		}
		if item != lua.LNil {
			t.RawSetString(fields[i].Name, item)
		}
	}
	return t, nil
}

func (e *encoder) encodeList(v reflect.Value, depth int) (lua.LValue, error) {
	if err := e.spend(v.Len()); err != nil {
		return nil, err
	}
	t := e.state.vm.CreateTable(v.Len(), 0)
	if v.Len() == 0 {
		t.Metatable = e.state.emptyList
	}
	for i := range v.Len() {
		item, err := e.encode(v.Index(i), depth)
		if err != nil {
			return nil, err
		}
		t.RawSetInt(i+1, item)
	}
	return t, nil
}

// encodeMap sorts the keys, so that pairs gives the same order on every run.
func (e *encoder) encodeMap(v reflect.Value, depth int) (lua.LValue, error) {
	if err := e.spend(v.Len()); err != nil {
		return nil, err
	}
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	t := e.state.vm.CreateTable(0, len(keys))
	for _, key := range keys {
		item, err := e.encode(v.MapIndex(key), depth)
		if err != nil {
			return nil, err
		}
		t.RawSetString(key.String(), item)
	}
	return t, nil
}

func (e *encoder) encodeJSON(text []byte, depth int) (lua.LValue, error) {
	if len(text) == 0 {
		return lua.LNil, nil
	}
	reader := json.NewDecoder(bytes.NewReader(text))
	reader.UseNumber()
	var data any
	if err := reader.Decode(&data); err != nil {
		return nil, fault.New("invalid", "not valid JSON: %v", err)
	}
	return e.encode(reflect.ValueOf(data), depth)
}

// encodeNumber keeps as a string a number that Lua would change, such as a 64-bit id.
func encodeNumber(text json.Number) lua.LValue {
	n, err := text.Float64()
	if whole := !strings.ContainsAny(string(text), ".eE"); err != nil || whole && math.Abs(n) >= maxExact {
		return lua.LString(text)
	}
	return lua.LNumber(n)
}

func (st *State) encodeAll(values ...any) ([]lua.LValue, error) {
	e := encoder{state: st}
	encoded := make([]lua.LValue, len(values))
	for i, value := range values {
		var err error
		if encoded[i], err = e.encode(reflect.ValueOf(value), 0); err != nil {
			return nil, err
		}
	}
	return encoded, nil
}

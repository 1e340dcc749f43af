package lua51

import (
	"sort"

	lua "github.com/yuin/gopher-lua"
)

var tableLibrary = []entry{
	export("concat", tableConcat),
	export("getn", func(L *lua.LState) int { return pushNumber(L, listLength(L, tableArg(L, 1))) }),
	export("insert", tableInsert),
	export("maxn", tableMaxn),
	export("remove", tableRemove),
	export("sort", tableSort),
}

// item is t[i]; RawGetInt alone misses the keys outside the list part.
func item(t *lua.LTable, i int) lua.LValue {
	if i < 1 || i >= maxArray {
		return t.RawGetH(lua.LNumber(i))
	}
	return t.RawGetInt(i)
}

// listLength is #t. It drops the empty slots that end the list, which LTable.Len would scan on every call.
func listLength(L *lua.LState, t *lua.LTable) int {
	n := t.Len()
	if n == maxArray-1 {
		charge(L, 30)
		return hashedLength(t)
	}
	for range listPart(t).Len() - n {
		charge(L, 1)
		t.Remove(-1)
	}
	return n
}

// hashedLength finds the end of a list that fills the list part, by doubling and halving.
func hashedLength(t *lua.LTable) int {
	absent := func(i int) bool { return item(t, i) == lua.LNil }
	if absent(maxArray) {
		return maxArray - 1
	}
	end := 2 * maxArray
	for end < 1<<30 && !absent(end) {
		end *= 2
	}
	return end/2 + sort.Search(end/2, func(i int) bool { return absent(end/2 + i + 1) })
}

func tableConcat(L *lua.LState) int {
	t, separator := tableArg(L, 1), optional(L, 2, stringArg, "")
	joined := buffer{L: L}
	for i, last := optional(L, 3, intArg, 1), optional(L, 4, intArg, listLength(L, t)); i <= last; i++ {
		text, ok := toString(item(t, i))
		if !ok {
			fail(L, "invalid value (%s) at index %d in table for 'concat'", item(t, i).Type(), i)
		}
		joined.add(text)
		if i < last {
			joined.add(separator)
		}
	}
	return joined.push()
}

func tableInsert(L *lua.LState) int {
	t := tableArg(L, 1)
	end := listLength(L, t) + 1
	switch L.GetTop() {
	case 2:
		t.RawSetInt(end, L.Get(2))
	case 3:
		at := intArg(L, 2)
		if at >= 1 && at < end && end < maxArray {
			charge(L, (end-at)/16)
			t.Insert(at, L.Get(3))
			break
		}
		for i := end; i > at; i-- {
			t.RawSetInt(i, item(t, i-1))
			charge(L, 1)
		}
		t.RawSetInt(at, L.Get(3))
	default:
		fail(L, "wrong number of arguments to 'insert'")
	}
	return 0
}

func tableRemove(L *lua.LState) int {
	t := tableArg(L, 1)
	size := listLength(L, t)
	at := optional(L, 2, intArg, size)
	if at < 1 || at > size {
		return 0
	}
	if size < maxArray {
		charge(L, (size-at)/16)
		return push(L, t.Remove(at))
	}
	removed := item(t, at)
	for i := at; i <= size; i++ {
		t.RawSetInt(i, item(t, i+1))
		charge(L, 1)
	}
	return push(L, removed)
}

func tableMaxn(L *lua.LState) int {
	var largest lua.LNumber
	tableArg(L, 1).ForEach(func(key, _ lua.LValue) {
		charge(L, 1)
		if n, ok := key.(lua.LNumber); ok {
			largest = max(largest, n)
		}
	})
	return push(L, largest)
}

func tableSort(L *lua.LState) int {
	t, before := tableArg(L, 1), optional(L, 2, functionArg, nil)
	items := make([]lua.LValue, listLength(L, t))
	for i := range items {
		items[i] = item(t, i+1)
	}
	sort.SliceStable(items, func(i, j int) bool {
		charge(L, 3)
		if before == nil {
			return L.LessThan(items[i], items[j])
		}
		push(L, before, items[i], items[j])
		L.Call(2, 1)
		defer L.Pop(1)
		return L.ToBool(-1)
	})
	for i, v := range items {
		t.RawSetInt(i+1, v)
	}
	return 0
}

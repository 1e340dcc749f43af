package store

import (
	"encoding/json"
	"errors"
	"time"
)

// List returns a value for each row of a query. columns says where in the value each column goes.
func List[T any](db *DB, query string, args Args, columns func(*T) []any) ([]T, error) {
	stmt, err := db.prepared(query)
	if err != nil {
		return nil, err
	}
	rows, err := stmt.Query(args...)
	if err != nil {
		return nil, db.watch(err)
	}
	list := []T{}
	for err == nil && rows.Next() {
		list = append(list, *new(T))
		err = rows.Scan(columns(&list[len(list)-1])...)
	}
	return list, db.watch(errors.Join(err, rows.Err(), rows.Close()))
}

// Column is List for a query with one column.
func Column[T any](db *DB, query string, args ...any) ([]T, error) {
	return List(db, query, args, func(value *T) []any { return []any{value} })
}

// Records is List for a query with one column, which holds JSON.
func Records[T any](db *DB, query string, args ...any) ([]T, error) {
	return List(db, query, args, func(record *T) []any { return []any{JSON(record)} })
}

// Encode returns plain data as JSON, for a column that Records or JSON reads.
func Encode(record any) []byte {
	data, _ := json.Marshal(record) // plain data cannot fail
	return data
}

type scanner func(value any) error

func (s scanner) Scan(value any) error { return s(value) }

// JSON is the destination for a column that holds JSON. NULL leaves dest alone.
func JSON(dest any) any {
	return scanner(func(value any) error {
		switch data := value.(type) {
		case string:
			return json.Unmarshal([]byte(data), dest)
		case []byte:
			return json.Unmarshal(data, dest)
		}
		return nil
	})
}

// Time is the destination for a column of Unix milliseconds. NULL leaves dest alone.
func Time(dest *time.Time) any {
	return scanner(func(value any) error {
		if milliseconds, ok := value.(int64); ok {
			*dest = time.UnixMilli(milliseconds)
		}
		return nil
	})
}

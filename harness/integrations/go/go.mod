module example.com/mayfly

go 1.18

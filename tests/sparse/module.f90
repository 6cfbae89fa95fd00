! The Fortran module in each type, and its refusals. The exit status tells.
program module_test
  use, intrinsic :: iso_fortran_env, only: sp => real32, dp => real64
  use dbcsr_acc_sparse
  implicit none

  ! A is [2 1; 0 3] in blocks of 1 x 1, with a row that is not sorted. Its square is [4 5; 0 9].
  integer, parameter :: sizes(2) = 1, rows(3) = [1, 3, 4], columns(3) = [2, 1, 2], places(3) = [2, 1, 3]
  integer, parameter :: numbers(3) = [2, 1, 3], square(3) = [4, 5, 9]
  type(sparse_matrix) :: a, c
  integer, allocatable :: row_ptr(:), col_idx(:), offsets(:)
  real(sp), allocatable :: s(:)
  real(dp), allocatable :: d(:)
  complex(sp), allocatable :: cs(:)
  complex(dp), allocatable :: z(:)
  real(dp) :: flops
  integer :: stat, strided(6)

  call multiply_sparse(1, a, a, 0, c, stat=stat)
  call expect(all([stat, c%blocks()] == [-1, 0]), "a blank operand")

  call a%upload(sizes, sizes, rows, columns, places, real(numbers, sp))
  call multiply_sparse(2.0_sp, a, a, 0, c, flops=flops)
  call c%download(row_ptr, col_idx, offsets, s)
  call expect(all(row_ptr == rows) .and. all(col_idx == [1, 2, 2]) .and. nint(flops) == 8, "the pattern")
  call expect(all(nint(s(offsets)) == 2*square), "real(4)")
  call c%download(row_ptr, col_idx, offsets, d, stat)
  call expect(stat == -1 .and. size(col_idx) == 3, "values of another kind")

  call a%upload(sizes, sizes, rows, columns, places, cmplx(0, numbers, sp))
  call multiply_sparse((0.0_sp, 1.0_sp), a, a, 0, a)
  call a%download(row_ptr, col_idx, offsets, cs)
  call expect(all(abs(cs(offsets) - cmplx(0, -square, sp)) < epsilon(1.0_sp)), "complex(4)")

  call a%upload(sizes, sizes, rows, columns, places, cmplx(numbers, 0, dp))
  call multiply_sparse(1, a, a, (0.0_dp, 1.0_dp), a)
  call a%download(row_ptr, col_idx, offsets, z)
  call expect(all(abs(z(offsets) - cmplx(square, numbers, dp)) < epsilon(1.0_dp)), "complex(8)")

  strided = 0
  strided(::2) = columns
  call a%upload(sizes, sizes, rows, strided(::2), places, real(numbers, dp))
  call c%upload(sizes, sizes, [1, 2, 2], [2], [1], [1.0_dp])
  call multiply_sparse(1.0_dp, a, a, 1, c, retain_sparsity=.true.)
  call c%download(row_ptr, col_idx, offsets, d)
  call expect(size(d) == 1 .and. nint(d(1)) == 6, "retain_sparsity")
  call multiply_sparse(1, a, a, 0, c, filter_eps=100.0_dp)
  call c%download(row_ptr, col_idx, offsets, d)
  call expect(all(row_ptr == 1) .and. size(d) == 0, "filter_eps")
  call c%upload(sizes, sizes, row_ptr, col_idx, offsets, d)

  call a%upload(sizes, sizes, rows(:2), columns, places, d, stat)
  call expect(stat == -1, "a short row_ptr")
  call a%upload(sizes, sizes, rows, columns, places(:2), d, stat)
  call expect(stat == -1, "short offsets")
  call a%upload(sizes, sizes, rows, columns, places, d, stat)
  call expect(all([stat, a%blocks()] == [-1, 3]), "short values")
  call multiply_sparse("one", a, a, 0, c, stat=stat)
  call expect(stat == -1, "a factor that is no number")

  call a%free()
  call c%free()
  call c%free()
  call trim_sparse_memory()

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print "(2a)", "wrong: ", what
    error stop
  end subroutine
end program

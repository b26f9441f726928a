function hot(count) {
  let sum = 0;
  for (let i = 0; i < count; i++)
    sum = (sum * 31 + i) | 0;
  return sum;
}

function outer() {
  let sum = 0;
  for (let i = 0; i < 80; i++)
    sum ^= hot(1e6);
  return sum;
}

outer();

/** How the `pg` client gives the columns bigint, numeric, money, integer and date, with NULL and NaN among them. */
export const POSTGRES_ROWS = JSON.stringify(
  [
    ["999999999999999999", "99.67", "1.000000000000000001", "$99.67", 5, "2024-01-02T00:00:00.000Z", "NaN"],
    ["1000000000000000001", "333.00", "1.000000000000000002", "$1,200.50", null, "2023-01-02T00:00:00.000Z", "3"],
    ["45", "1200.50", null, "$5.00", 7, null, "20"],
  ].map(([id, total, fine, cash, n, day, odd]) => ({ id, total, fine, cash, n, day, odd })),
  null,
  2,
);

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** The driver prepares a statement on the server from its fifth use, and then reads binary rows. */
class Pool {
  static final String LOOK =
      "SELECT concat_ws(' ', count(*), current_setting('app.tenant'), current_database()) FROM notes";

  static void expect(Connection connection, String sql, String expected) throws SQLException {
    try (var statement = connection.prepareStatement(sql);
        var rows = statement.executeQuery()) {
      rows.next();
      if (!rows.getString(1).equals(expected)) {
        throw new AssertionError(sql + " gave " + rows.getString(1) + ", not " + expected);
      }
    }
  }

  static List<Connection> takeAll(HikariDataSource pool) throws SQLException {
    return List.of(pool.getConnection(), pool.getConnection(), pool.getConnection());
  }

  public static void main(String[] arguments) throws SQLException {
    try (var pool = new HikariDataSource()) {
      pool.setJdbcUrl(System.getenv("JDBC_URL"));
      pool.setMaximumPoolSize(3);
      for (var connection : takeAll(pool)) {
        expect(connection, "SELECT set_config('app.tenant', 'kept', false)", "kept");
        connection.close();
      }
      for (int round = 0; round < 90; round++) {
        int rows = 1;
        for (var connection : takeAll(pool)) {
          connection.setAutoCommit(false);
          expect(connection, LOOK, rows++ + " kept test");
          expect(connection, "INSERT INTO notes (body) VALUES ('new') RETURNING id", "" + rows);
          connection.commit();
          connection.close();
        }
        try (var connection = pool.getConnection();
            var statement = connection.createStatement()) {
          if (round % 3 == 0) {
            statement.execute("ALTER TABLE notes RENAME body TO changed");
          }
          connection.setAutoCommit(round % 2 == 0);
          expect(connection, "SELECT mayfly_reset()", "test");
        }
      }
    }
  }
}

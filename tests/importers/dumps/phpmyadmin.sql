-- phpMyAdmin SQL Dump
SET SQL_MODE = "NO_AUTO_VALUE_ON_ZERO";
START TRANSACTION;
/*!40101 SET NAMES utf8mb4 */;

DELIMITER $$
CREATE DEFINER=`root`@`localhost` PROCEDURE `tidy` (IN `n` INT)  BEGIN
  CREATE TEMPORARY TABLE scratch (id int);
  INSERT INTO customers VALUES (99, 'it''s; not a row', 'new', 1, NULL);
END$$
DELIMITER ;

# The customer's table
CREATE TABLE `customers` (
  `id` int(10) UNSIGNED NOT NULL,
  `email` varchar(190) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL COMMENT 'Who\'s asking; (really)',
  `status` enum('new','it''s ok') NOT NULL DEFAULT 'new',
  `active` tinyint(1) NOT NULL DEFAULT '1',
  `seen` timestamp NULL DEFAULT '0000-00-00 00:00:00' ON UPDATE current_timestamp()
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COMMENT='People who buy';

INSERT INTO `customers` (`id`, `email`, `status`, `active`, `seen`) VALUES
(1, 'a\\', 'new', 1, NULL),
(2, 'b\'),(;', 'new', 0, NULL);

CREATE TABLE `orders` (
  `id` int(11) NOT NULL,
  `buyer` int(10) UNSIGNED NOT NULL,
  `key` decimal(8,2) DEFAULT -1.50
) ENGINE=InnoDB;

INSERT INTO `orders` VALUES (1,1,2.00),(2,1,NULL),(3,1,1.00),(4,2,5.00);

CREATE TABLE `big_orders` (
`id` int(11)
);
DROP TABLE IF EXISTS `big_orders`;
CREATE ALGORITHM=UNDEFINED DEFINER=`root`@`localhost` SQL SECURITY DEFINER VIEW `big_orders`  AS SELECT `id` FROM `orders` ;

ALTER TABLE `customers`
  ADD PRIMARY KEY (`id`),
  ADD UNIQUE KEY `email` (`email`(100)) USING BTREE;
ALTER TABLE `orders`
  ADD PRIMARY KEY (`id`),
  ADD KEY `date` (`buyer`);
ALTER TABLE `orders`
  MODIFY `id` int(11) NOT NULL AUTO_INCREMENT, AUTO_INCREMENT=5;
ALTER TABLE `orders`
  ADD CONSTRAINT `orders_ibfk_1` FOREIGN KEY (`buyer`) REFERENCES `customers` (`id`) ON DELETE CASCADE ON UPDATE SET NULL;
COMMIT;
